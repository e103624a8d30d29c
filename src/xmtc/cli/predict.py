"""`xmtc predict` tags a file of records with a saved model, a block of records at a time."""

import io
import logging
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from xmtc.cli.arguments import Commands, add_command
from xmtc.errors import require
from xmtc.files import naming_a_full_disk
from xmtc.support.startup import long_lived

logger = logging.getLogger(__name__)


def add_to(commands: Commands) -> None:
    """Declare `xmtc predict` and its arguments."""
    option = add_command(commands, "predict", run, "tag documents with a saved model").add_argument
    option("model", type=Path, metavar="MODEL_DIR", help="a run folder, or its model/")
    option("file", metavar="FILE", help="a file or a folder of documents; - reads standard input")
    option("--top-k", type=int, help="labels per document (default: 5, or all above --threshold)")
    option("--threshold", type=threshold, help="the lowest score to give; auto takes validation's")
    option("--language", help="the language of the labels' names, such as de")
    option("--add-labels", metavar="FILE", help="a label set of new labels, for a dual encoder")
    option("--output", "-o", type=Path, help="a .jsonl, .csv or .tsv file to write")
    option("--format", default="auto", help="the file's format, as dataset.format (default: auto)")
    option("--encoding", help="the file's encoding, such as cp1251 (default: detected)")
    option("--id-field", help="the column of ids (default: as in training)")
    option("--text-field", action="append", help="a column of text; repeat it for several")
    option("--columns", default="", help="names for the columns of a table without a header: a,b")
    option("--quotes", choices=("true", "false"), help="whether quotes enclose a CSV file's cells")
    option("--markup", choices=("html", "none"), help="how to read text (default: as in training)")
    option("--sheet", help="the sheet to read, in a workbook")
    option("--index-base", type=int, choices=(0, 1), help="the first feature's index")
    option("--device", default="auto", help="cpu, cuda or cuda:N (default: a GPU if one is usable)")
    option("--threads", type=int, help="the number of cores to use (default: all)")
    about = "refuse a model that would import a class from outside xmtc"
    option("--no-outside-classes", dest="outside_classes", action="store_false", help=about)


def threshold(text: str) -> float | str:
    """Parse --threshold. argparse names this function in its message for an invalid value."""
    return text if text == "auto" else float(text)


def run(options: Namespace) -> None:
    if options.output:
        _check_output(options.output, Path(options.file))
    with long_lived():
        from xmtc.data.formats.source import Source
        from xmtc.tagging import writing
        from xmtc.tagging.reading import options_of_model, read_documents
        from xmtc.tagging.tagger import Tagger

        tagger = Tagger.load(
            options.model,
            device=options.device,
            threads=options.threads,
            outside_classes=options.outside_classes,
        )
    if options.add_labels:
        tagger = tagger.with_labels(options.add_labels)
    tagger = tagger.in_language(options.language)
    how = replace(
        options_of_model(tagger.layout, options.id_field, options.text_field or ()),
        sheet=options.sheet,
        label_attributes=tagger.label_names,
        columns=[name.strip() for name in options.columns.split(",")] if options.columns else (),
        quotes=options.quotes and options.quotes == "true",
        markup=options.markup or "auto",
    )
    with _rereadable(options.file) as path:
        name = "standard input" if options.file == "-" else options.file
        source = Source(path, name, encoding=options.encoding)
        blocks = read_documents(source, tagger.featuriser, how, options.format, options.index_base)
        predictions = tagger.tag(blocks, options.top_k, options.threshold)
        if options.output:
            writing.write_file(predictions, options.output, tagger)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):  # JSON Lines are UTF-8 in any locale.
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
            with naming_a_full_disk("standard output"):
                writing.write_lines(predictions, sys.stdout)
                sys.stdout.flush()
    for warning in source.warnings:
        logger.warning(warning)


def _check_output(output: Path, file: Path) -> None:
    """Refuse an output that would destroy something, or that has a format we do not write."""
    if output.exists():
        require(output.is_file(), f"{output}: --output must be a plain file")
        is_input = file.exists() and output.samefile(file)
        if file.is_dir() and output.suffix.lower() != ".jsonl":  # It may be a file of labels.
            is_input = output.resolve().is_relative_to(file.resolve())
        require(not is_input, f"{output}: --output would replace the input; name another file")
    is_writable = output.suffix.lower() not in (".xlsx", ".xls", ".parquet", ".gz")
    require(is_writable, f"{output}: --output writes .jsonl, .csv or .tsv")
    is_in_model = all((output.parent / name).is_file() for name in ("model.json", "outputs.npz"))
    require(not is_in_model, f"{output}: --output must lie outside a model's folder")


@contextmanager
def _rereadable(file: str) -> Iterator[Path]:
    """Yield a path that can be read twice, as format detection needs. A pipe is copied to disk."""
    path = Path(file)
    if file != "-" and not (path.is_fifo() or path.is_char_device()):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        pipe = sys.stdin.buffer if file == "-" else path.open("rb")
        with naming_a_full_disk(copy), pipe, copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        yield copy
