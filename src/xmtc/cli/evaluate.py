"""`xmtc evaluate` scores a saved model on every record of a tagged file."""

import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from xmtc.cli.arguments import Commands, add_command, add_loading, load_tagger, rereadable
from xmtc.cli.output import check_output, print_differences, write_rows

if TYPE_CHECKING:
    from xmtc.upkeep.assessment import Assessment

_WEAKEST = 10


def add_to(commands: Commands) -> None:
    """Declare `xmtc evaluate` and its arguments."""
    parser = add_command(commands, "evaluate", run, "score a saved model on a tagged file")
    option = parser.add_argument
    option("model", type=Path, metavar="MODEL_DIR", help="a run folder, or its model/")
    option("file", metavar="FILE", help="a file or a folder of tagged documents")
    option(
        "overrides", nargs="*", help="dataset.* and metrics.* settings, such as metrics.k=[1,10]"
    )
    option("--json", action="store_true", help="print one JSON object in place of the tables")
    option(
        "--per-label",
        type=Path,
        metavar="FILE",
        help="a .csv, .tsv or .jsonl file for each label's scores",
    )
    option(
        "--against",
        type=Path,
        metavar="OTHER_MODEL",
        help="a model to compare with, by a paired test",
    )
    add_loading(parser)


def run(options: Namespace) -> None:
    from xmtc.data.settings import FILE_KEYS
    from xmtc.runs.overrides import as_changes
    from xmtc.tagging.writing import Columns
    from xmtc.upkeep.assessment import assess

    changes = as_changes(options.overrides)
    files = (changes.get(f"dataset.{key}") for key in FILE_KEYS)
    inputs = [name for each in files for name in (each if isinstance(each, list) else [each])]
    check_output(options.per_label, [options.file, *inputs], "--per-label")
    tagger = load_tagger(options.model, options)
    other = options.against and load_tagger(options.against, options)
    with rereadable(options.file) as path:
        found = assess(tagger, str(path), changes, other)
    if options.per_label:
        write_rows(found.labels, options.per_label, Columns.plain(list(found.labels[0])))
    if options.json:
        summary = {"documents": found.documents, "metrics": found.metrics, "seen": found.seen}
        print(json.dumps(summary | ({"against": found.against} if other else {})))
        return
    _print_tables(found, tagger.decision.threshold if tagger.decision else None)
    if found.against:
        title = "Scores in percent beside the other model's, with a paired t-test"
        print_differences(found.against, str(options.model), str(options.against), title)


def _print_tables(found: "Assessment", threshold: float | None) -> None:
    from xmtc.metrics.definition import Scale
    from xmtc.runs.console import print_metrics, print_table

    print_metrics(f"Scores in percent on {found.documents:,} records", found.metrics, found.scales)
    if threshold is not None:
        micro, macro = (Scale().show(found.metrics[key]) for key in ("MicroF1", "MacroF1"))
        print(f"At the threshold {threshold:.3g}: micro F1 {micro}, macro F1 {macro}")
    imperfect = (each for each in found.labels if each["f1"] < 1)
    weakest = sorted(imperfect, key=lambda x: 2 * x["right"] - x["true"] - x["given"])[:_WEAKEST]
    rows = [
        [x.get("name", x["label"]), *(f"{n:,}" for n in (x["true"], x["given"], x["right"]))]
        for x in weakest
    ]
    if rows:
        print_table(
            ["label", "true", "given", "right"], rows, title="The labels with the most errors"
        )
