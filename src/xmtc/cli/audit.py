"""`xmtc audit` lists the tags of a file that are probably missing or probably wrong."""

import logging
from argparse import Namespace
from collections import Counter
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command, add_overrides, rereadable
from xmtc.cli.output import check_output, write_rows

logger = logging.getLogger(__name__)


def add_to(commands: Commands) -> None:
    """Declare `xmtc audit` and its arguments."""
    parser = add_command(commands, "audit", run, "list a file's probably missing and wrong tags")
    parser.add_argument("file", metavar="FILE", help="a file or a folder of tagged documents")
    add_overrides(parser, example="model=label_tree")
    parser.add_argument("--output", "-o", type=Path, help="a .jsonl, .csv or .tsv file to write")


def run(options: Namespace) -> None:
    check_output(options.output, Path(options.file))
    from xmtc.data.settings import CorpusSettings
    from xmtc.runs.composition import compose
    from xmtc.runs.overrides import quoted
    from xmtc.support.settings import read
    from xmtc.tagging.writing import Columns
    from xmtc.upkeep.auditing import audit
    from xmtc.upkeep.setup import Setup

    with rereadable(options.file) as path:
        chosen = ["experiment=fast_tagger", "dataset=custom", f"dataset.train={quoted(str(path))}"]
        config = compose([*chosen, *options.overrides], options.config_dir)
        config.fetch()
        preparing, training = read(CorpusSettings, config.values), config.training(None)
        doubts = audit(Setup(config.dataset, preparing, config.model, training, config.cache_dir))
    keys = list(doubts[0]) if doubts else ["id", "kind", "label", "score", "text"]
    write_rows(doubts, options.output, Columns.plain(keys))
    kinds = Counter(doubt["kind"] for doubt in doubts)
    logger.info(f"{kinds['missing']:,} tags may be missing, and {kinds['wrong']:,} may be wrong")
