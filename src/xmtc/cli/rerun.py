"""`xmtc rerun` repeats a run from its folder, and says what differs now."""

from argparse import Namespace
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command, add_overrides
from xmtc.errors import XmtcError


def add_to(commands: Commands) -> None:
    """Declare `xmtc rerun` and its arguments."""
    about = "repeat a run from its folder, and say what differs now"
    parser = add_command(commands, "rerun", run, about)
    parser.add_argument("folder", type=Path, metavar="RUN_DIR", help="the folder of one run")
    add_overrides(parser, example="seed=1")
    parser.add_argument("--dry-run", action="store_true", help="only say what differs")


def run(options: Namespace) -> None:
    from xmtc.runs.console import print_change, print_scores, short
    from xmtc.runs.provenance import started_by
    from xmtc.runs.repeating.changes import changes
    from xmtc.runs.repeating.earlier import Earlier

    earlier = Earlier.read(options.folder)
    config = earlier.config_with(options.overrides, options.config_dir)
    print(f"Compared with {earlier.folder.name}:")
    for subject, text in changes(earlier, config).items():
        print(f"  {subject}: {text}", flush=True)
    if options.dry_run:
        return
    folder = earlier.repeat(config, started_by(options.arguments, options.overrides))
    if (result := folder.result)["status"] != "finished":
        raise XmtcError(result["reason"])
    print_scores(short(folder.path), result)
    print_change(earlier.result, result)
