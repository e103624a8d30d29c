"""`xmtc predict`: from a file of records to their labels, a block at a time."""

import io
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from xmtc.data.formats.blocks import Layout, ReadOptions
from xmtc.data.formats.source import Source
from xmtc.errors import require
from xmtc.tagging import writing as output
from xmtc.tagging.reading import read_documents
from xmtc.tagging.tagger import Tagger


def predict(options: Namespace) -> None:
    target: Path | None = options.output
    if target and target.exists():
        require(target.is_file(), f"{target}: --output must be a plain file")
        is_input = Path(options.file).exists() and target.samefile(options.file)
        require(not is_input, f"{target}: --output would replace the input; name another file")
    is_writable = not target or target.suffix.lower() not in (".xlsx", ".xls", ".parquet", ".gz")
    require(is_writable, f"{target}: --output writes .jsonl, .csv or .tsv")
    is_inside = (
        target
        and (target.parent / "model.json").is_file()
        and (target.parent / "outputs.npz").exists()
    )
    require(not is_inside, f"{target}: --output must lie outside a model's folder")
    tagger = Tagger.load(options.model)
    layout = Layout(
        options.id_field or tagger.layout.id_field,
        options.text_field or tagger.layout.text_fields,
        tagger.layout.label_fields,
        label_separator="none",
    )
    insists = [*filter(None, [options.id_field]), *(options.text_field or ())]
    hints = ReadOptions(
        layout, options.sheet, tagger.label_names, ignore_labels=True, required=insists
    )
    with _rereadable(options.file) as path:
        source = Source(path, "standard input" if options.file == "-" else options.file)
        blocks = read_documents(
            source, tagger.featuriser, hints, options.format, options.index_base
        )
        predictions = tagger.tag(blocks, options.top_k, options.threshold)
        if target:
            output.write_file(predictions, target, tagger)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # in any locale
            output.write_lines(predictions, sys.stdout)
            sys.stdout.flush()
    for warning in source.warnings:
        print(f"warning: {warning}", file=sys.stderr)


@contextmanager
def _rereadable(file: str) -> Iterator[Path]:
    """Telling a format takes a first look, which a pipe does not allow: keep a copy on disk."""
    path = Path(file)
    if file != "-" and not (path.is_fifo() or path.is_char_device()):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with sys.stdin.buffer if file == "-" else path.open("rb") as pipe, copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        yield copy
