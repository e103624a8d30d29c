"""The `xmtc` command. Each subcommand imports what it needs, so that the others start quickly."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from xmtc.errors import XmtcError

_OVERRIDES = {"nargs": "*", "help": "as for run, such as dataset=eurlex data_dir=DIR"}


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments[:1] in (["run"], ["fetch"]):  # the rest of the line is Hydra's
            from xmtc.runs.launching import hydra_app as app

            getattr(app, arguments[0])(arguments[1:])
        else:
            options = _parse(arguments)
            options.command(options)
    except BrokenPipeError:  # as when piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (XmtcError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parse(arguments: list[str]) -> Namespace:
    """Overrides may also follow an option, where argparse alone no longer looks for them."""
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if "overrides" in options and all("=" in word and word[0] != "-" for word in rest):
        options.overrides += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return options


def _parser() -> ArgumentParser:
    parser = ArgumentParser("xmtc", description="Extreme multi-label text classification.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="train and score: xmtc run -m model=xmlcnn,cnnkim dataset=rcv1")
    commands.add_parser("fetch", help="download and prepare what `run` needs, by its overrides")

    def add(name: str, command: Callable, about: str, under: object = commands) -> Callable:
        own = under.add_parser(name, help=about, description=about)  # type: ignore[attr-defined]
        own.set_defaults(command=command)
        return own.add_argument

    option = add("predict", _predict, "tag documents with a saved model")
    option("model", type=Path, metavar="MODEL_DIR", help="a run folder, or its model/")
    option("file", metavar="FILE", help="the documents; - for standard input")
    option("--top-k", type=int, help="labels for each (default: 5, or all above --threshold)")
    option("--threshold", type=threshold, help="the lowest score to give; auto: as validated")
    option("--output", "-o", type=Path, help="a .jsonl, .csv or .tsv file, written whole or not")
    option("--format", default="auto", help="as dataset.format (default: auto)")
    option("--id-field", help="the column of ids (default: as trained)")
    option("--text-field", action="append", help="a column of text; repeat it for several")
    option("--sheet", help="of a workbook")
    option("--index-base", type=int, choices=(0, 1), help="of features (default: as trained)")

    option = add("report", _report, "write the tables and figures of a folder of runs")
    option("runs", metavar="OUT_DIR", help="or wandb://ENTITY/PROJECT")
    option("--output", "-o", type=Path, metavar="DIR", help="default: OUT_DIR/report")
    for name in ("models", "metrics", "datasets"):
        option(f"--{name}", nargs="+", metavar="NAME[=TITLE]", help="which, in which order")
    option("--by", nargs="+", metavar="KEY", help="settings that get rows of their own")
    option("--holm", action="store_true", help="correct p-values for the number of methods")
    option("--alpha", type=float, default=0.05, help="the level of significance (default: 0.05)")

    option = add("score", _score, "score another tool's predictions, for the report")
    option("name", metavar="NAME", help="what the tables call the tool")
    option("file", type=Path, metavar="FILE", help="a row for each test document, in order")
    option("overrides", **_OVERRIDES)
    option("--train-seconds", type=float, help="how long the tool trained")
    option("--config-dir", type=Path, help="a folder of your own configs")

    option = add("dashboard", _dashboard, "add a ready view to a W&B project")
    option("project", metavar="[ENTITY/]PROJECT")
    option("--name", default="xmtc", help="of the view (default: xmtc)")
    option("-k", type=int, default=5, help="the largest of the runs' metrics.k (default: 5)")

    data = commands.add_parser("data", help="list the datasets, or describe one")
    topics = data.add_subparsers(required=True, metavar="COMMAND")
    listing = add("list", _list, "the named datasets, and whether their files are here", topics)
    stats = add("stats", _stats, "counts and averages of a dataset or a file", topics)
    stats("dataset", metavar="NAME-or-FILE")
    for option in (listing, stats):
        option("overrides", **_OVERRIDES)
        option("--config-dir", type=Path, help="a folder of your own configs")
    return parser


def threshold(text: str) -> float | str:
    return text if text == "auto" else float(text)


def _predict(options: Namespace) -> None:
    from xmtc.cli.predict import predict

    predict(options)


def _report(options: Namespace) -> None:
    from xmtc.analysis import Study, load_runs, write_report

    def titles(words: list[str] | None) -> dict[str, str] | None:
        if not words:
            return None
        items = [i for word in words for i in ([word] if " " in word else word.split(",")) if i]
        return {name: title for name, _, title in (item.partition("=") for item in items)}

    chosen = {name: titles(getattr(options, name)) for name in ("models", "metrics", "datasets")}
    by, runs = list(titles(options.by) or ()), load_runs(options.runs)
    study = Study(runs, **chosen, by=by, holm=options.holm, alpha=options.alpha)
    default = Path("report") if "://" in options.runs else Path(options.runs, "report")
    print(write_report(study, options.output or default))


def _score(options: Namespace) -> None:
    from xmtc.cli.data import compose
    from xmtc.runs import other_tools as external
    from xmtc.runs.console import print_scores

    config = compose(options.overrides, options.config_dir)
    folder = external.score(options.name, options.file, config, options.train_seconds)
    result = folder.read_result() or {}
    for warning in result["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)
    print_scores(str(folder.path), result)


def _dashboard(options: Namespace) -> None:
    from xmtc.runs.tracking.dashboard import publish

    print(publish(options.project, options.name, options.k))


def _list(options: Namespace) -> None:
    from xmtc.cli.data import list_datasets

    list_datasets(options.overrides, options.config_dir)


def _stats(options: Namespace) -> None:
    from xmtc.cli.data import print_stats

    print_stats(options.dataset, options.overrides, options.config_dir)
