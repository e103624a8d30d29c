"""`xmtc predict` tags a file of records with a saved model, a block of records at a time."""

import logging
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command, add_loading, load_tagger, rereadable
from xmtc.cli.output import check_output, write_rows
from xmtc.support.startup import long_lived

logger = logging.getLogger(__name__)


def add_to(commands: Commands) -> None:
    """Declare `xmtc predict` and its arguments."""
    parser = add_command(commands, "predict", run, "tag documents with a saved model")
    option = parser.add_argument
    option("model", type=Path, metavar="MODEL_DIR", help="a run folder, or its model/")
    option("file", metavar="FILE", help="a file or a folder of documents; - reads standard input")
    option("--top-k", type=int, help="labels per document (default: 5, or all above --threshold)")
    cut = parser.add_mutually_exclusive_group().add_argument
    cut("--threshold", type=threshold, help="the lowest score to give; auto takes validation's")
    cut("--precision", type=float, help="cut where validation had this precision, such as 0.8")
    option(
        "--explain", action="store_true", help="give the words and the records behind each label"
    )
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
    add_loading(parser)


def threshold(text: str) -> float | str:
    """Parse --threshold. argparse names this function in its message for an invalid value."""
    return text if text == "auto" else float(text)


def run(options: Namespace) -> None:
    check_output(options.output, [options.file, options.add_labels])
    with long_lived():
        from xmtc.data.formats.source import Source
        from xmtc.tagging.reading import options_of_model, read_documents
        from xmtc.tagging.writing import Columns

        tagger = load_tagger(options.model, options)
    if options.precision is not None:
        cut = tagger.cut_at(options.precision)
        logger.info(
            f"Labels that score {cut.threshold:.3g} or more had a precision of {cut.precision:.1%} "
            f"and a recall of {cut.recall:.1%} on validation"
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
    with rereadable(options.file) as path:
        name = "standard input" if options.file == "-" else options.file
        source = Source(path, name, encoding=options.encoding)
        blocks = read_documents(source, tagger.featuriser, how, options.format, options.index_base)
        predictions = tagger.tag(
            blocks, options.top_k, options.threshold, options.precision, options.explain
        )
        columns = Columns.of_predictions(tagger, options.precision is not None, options.explain)
        write_rows(predictions, options.output, columns)
    for warning in source.warnings:
        logger.warning(warning)
