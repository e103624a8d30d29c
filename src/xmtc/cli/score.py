"""`xmtc score` scores another tool's predictions, and keeps them as a run for the report."""

import logging
from argparse import Namespace
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command, add_overrides

logger = logging.getLogger(__name__)


def add_to(commands: Commands) -> None:
    """Declare `xmtc score` and its arguments."""
    parser = add_command(commands, "score", run, "score another tool's predictions, for the report")
    option = parser.add_argument
    option("name", metavar="NAME", help="what the tables call the tool")
    option("file", type=Path, metavar="FILE", help="a row for each test document, in order")
    add_overrides(parser)
    option("--train-seconds", type=float, help="how long the tool trained")


def run(options: Namespace) -> None:
    from xmtc.runs import other_tools
    from xmtc.runs.composition import compose
    from xmtc.runs.console import print_scores
    from xmtc.runs.provenance import started_by

    config = compose(options.overrides, options.config_dir)
    provenance = started_by(options.arguments, options.overrides)
    folder = other_tools.score(
        options.name, options.file, config, options.train_seconds, provenance
    )
    for warning in folder.result["warnings"]:
        logger.warning(warning)
    print_scores(str(folder.path), folder.result)
