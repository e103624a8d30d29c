"""`xmtc report` writes the tables and figures of a folder of runs."""

from argparse import Namespace
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command


def add_to(commands: Commands) -> None:
    """Declare `xmtc report` and its arguments."""
    about = "write the tables and figures of a folder of runs"
    option = add_command(commands, "report", run, about).add_argument
    option("runs", metavar="OUT_DIR", help="the folder of runs, or wandb://ENTITY/PROJECT")
    option("--output", "-o", type=Path, metavar="DIR", help="default: OUT_DIR/report")
    for name in ("models", "metrics", "datasets"):
        option(f"--{name}", nargs="+", metavar="NAME[=TITLE]", help=f"the {name} to show, in order")
    option("--by", nargs="+", metavar="KEY", help="settings whose values get rows of their own")
    option("--holm", action="store_true", help="correct p-values for the number of methods")
    option("--alpha", type=float, default=0.05, help="the level of significance (default: 0.05)")
    option("--reference", metavar="METHOD", help="show the differences from this model or row")
    about = "the widths of a paper's column and text in points, or its one width (default: 219 455)"
    option("--widths", nargs="+", type=float, metavar="POINTS", help=about)
    option("--columns", type=int, choices=(1, 2), help="the columns that every figure takes")


def run(options: Namespace) -> None:
    from xmtc.analysis import Study, load_runs, write_report

    chosen = {name: getattr(options, name) for name in ("holm", "alpha", "reference", "widths")}
    chosen |= {name: _titles(getattr(options, name)) for name in ("models", "metrics", "datasets")}
    by, runs = list(_titles(options.by) or ()), load_runs(options.runs)
    study = Study(runs, by=by, **chosen)
    default = Path("report") if "://" in options.runs else Path(options.runs, "report")
    print(write_report(study, options.output or default, columns=options.columns))


def _titles(words: list[str] | None) -> dict[str, str] | None:
    """Parse NAME=TITLE items into titles by name. A name without a title gets "".

    One argument may hold several items with commas between them, unless it contains a space.
    """
    if not words:
        return None
    items = [
        item for word in words for item in ([word] if " " in word else word.split(",")) if item
    ]
    return {name: title for name, _, title in (item.partition("=") for item in items)}
