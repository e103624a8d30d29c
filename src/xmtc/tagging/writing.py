"""This module writes predictions and other rows as JSON Lines, CSV or TSV."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO

from xmtc.files import as_cell, staged
from xmtc.tagging.base import BaseTagger

Row = Mapping[str, Any]


class Columns(NamedTuple):
    """`Columns` say how rows become a table: they have its header, and give each row's cells."""

    header: Sequence[str]
    cells: Callable[[Row], Iterable[Any]]

    @classmethod
    def plain(cls, keys: Sequence[str]) -> Self:
        """Return a column for each of these keys."""
        return cls(keys, lambda row: (row[key] for key in keys))

    @classmethod
    def of_predictions(cls, tagger: BaseTagger, has_review: bool, is_explained: bool) -> Self:
        """Return a column for each list, which is joined by a separator that no label contains."""
        names = "".join(chain(tagger.label_names, *tagger.shown.values()))
        separator = next((text for text in ("; ", " | ") if text.strip() not in names), "\n")
        lists = ["labels", *tagger.shown, "scores"]
        if is_explained:
            lists += ["words", "records"] if tagger.examples else ["words"]

        def joined(labels: Row) -> list[str]:
            why = labels.get("explanations", ())
            labels = {
                **labels,
                "words": [", ".join(each["words"]) for each in why],
                "records": [
                    ", ".join(str(r["id"]) for r in each.get("records", ())) for each in why
                ],
            }
            return [separator.join(map(str, labels[key])) for key in lists]

        def cells(row: Row) -> list[Any]:
            review = joined(row["review"]) if has_review else []
            return [row["id"], *joined(row), row.get("reason"), *review]

        return cls(
            ["id", *lists, "reason", *(f"review_{key}" for key in lists if has_review)], cells
        )


def write_file(rows: Iterable[Row], path: Path, columns: Columns) -> None:
    """Write CSV, TSV or JSON Lines, by the file's suffix. The file appears whole or not at all."""
    delimiter = {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower())
    encoding = "utf-8-sig" if delimiter else "utf-8"  # Excel needs the byte-order mark.
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        staged(path.resolve()) as draft,
        draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        if not delimiter:
            write_lines(rows, file)
            return
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(columns.header)
        for row in rows:
            writer.writerow(
                "" if cell is None else as_cell(str(cell)) for cell in columns.cells(row)
            )


def write_lines(rows: Iterable[Row], file: TextIO) -> None:
    """Write the rows as JSON Lines."""
    file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
