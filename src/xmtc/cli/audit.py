"""`xmtc audit` lists the tags of a file that are probably missing or probably wrong."""

import logging
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command, files_and_overrides, rereadable
from xmtc.cli.output import check_output, write_rows

logger = logging.getLogger(__name__)


def add_to(commands: Commands) -> None:
    """Declare `xmtc audit` and its arguments."""
    parser = add_command(commands, "audit", run, "list a file's probably missing and wrong tags")
    about = "the tagged files or folders, and any overrides as for run, such as model=label_tree"
    parser.add_argument("overrides", nargs="+", metavar="FILE", help=about)
    parser.add_argument("--config-dir", type=Path, help="a folder of your own configs")
    parser.add_argument("--output", "-o", type=Path, help="a .jsonl, .csv or .tsv file to write")


def run(options: Namespace) -> None:
    from xmtc.data.settings import CorpusSettings
    from xmtc.runs.composition import compose
    from xmtc.runs.overrides import quoted
    from xmtc.support.settings import read
    from xmtc.tagging.writing import Columns
    from xmtc.upkeep.auditing import Doubt, audit
    from xmtc.upkeep.setup import Setup

    files, overrides = files_and_overrides(options.overrides)
    with ExitStack() as copies:
        paths = ",".join(quoted(str(copies.enter_context(rereadable(file)))) for file in files)
        chosen = ["experiment=fast_tagger", "dataset=custom", f"dataset.train=[{paths}]"]
        config = compose([*chosen, *overrides], options.config_dir)
        config.fetch()
        check_output(options.output, chain(*config.dataset.paths.values()))
        preparing, training = read(CorpusSettings, config.values), config.training(None)
        doubts = audit(Setup(config.dataset, preparing, config.model, training, config.cache_dir))
    write_rows(
        doubts, options.output, Columns.plain(list(doubts[0] if doubts else Doubt.__annotations__))
    )
    kinds = Counter(doubt["kind"] for doubt in doubts)
    logger.info(f"{kinds['missing']:,} tags may be missing, and {kinds['wrong']:,} may be wrong")
