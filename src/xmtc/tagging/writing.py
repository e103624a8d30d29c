"""This module writes predictions as JSON Lines, CSV or TSV."""

import csv
import json
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from xmtc.files import as_cell, staged
from xmtc.tagging.tagger import Prediction, Tagger


def write_file(predictions: Iterable[Prediction], path: Path, tagger: Tagger) -> None:
    """Write CSV, TSV or JSON Lines, by the file's suffix. The file appears whole or not at all."""
    delimiter = {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower())
    encoding = "utf-8-sig" if delimiter else "utf-8"  # Excel needs the byte-order mark.
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        staged(path.resolve()) as draft,
        draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        if delimiter:
            _write_table(predictions, file, delimiter, tagger)
        else:
            write_lines(predictions, file)


def write_lines(predictions: Iterable[Prediction], file: TextIO) -> None:
    """Write the predictions as JSON Lines."""
    file.writelines(json.dumps(prediction, ensure_ascii=False) + "\n" for prediction in predictions)


def _write_table(
    predictions: Iterable[Prediction], file: TextIO, delimiter: str, tagger: Tagger
) -> None:
    """Write the predictions as CSV or TSV, joining lists by a separator that no label contains."""
    names = "".join(chain(tagger.label_names, *tagger.shown.values()))
    separator = next((text for text in ("; ", " | ") if text.strip() not in names), "\n")

    def joined(items: Sequence[object]) -> str:
        return separator.join(map(str, items))

    lists = ["labels", *tagger.shown, "scores"]
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(["id", *lists, "reason"])
    for prediction in predictions:
        cells = [joined(prediction[key]) for key in lists]  # type: ignore[literal-required]
        writer.writerow(map(as_cell, [str(prediction["id"]), *cells, prediction.get("reason", "")]))
