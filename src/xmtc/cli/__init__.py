"""This package is the `xmtc` command, with a module for each subcommand.

A subcommand imports what it needs only when it runs, so that it does not slow the others down.
"""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from xmtc.cli import (
    audit,
    dashboard,
    data,
    evaluate,
    predict,
    report,
    rerun,
    score,
    serve,
    update,
    version,
)
from xmtc.errors import XmtcError, naming_the_full_install
from xmtc.support.progress import messages
from xmtc.support.startup import exit_without_collecting, long_lived


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. An error that the user can fix ends it with a one-line message."""
    arguments = sys.argv[1:] if arguments is None else arguments
    exit_without_collecting()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of the user's.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with messages(), naming_the_full_install():
            if arguments == ["run", "--version"]:  # Hydra would print its own.
                _parse(["--version"])
            elif arguments[:1] in (["run"], ["fetch"]):
                _call_hydra(arguments[0], arguments[1:])
            else:
                options = _parse(arguments)
                options.command(options)
    except BrokenPipeError:  # The output was piped into a program such as `head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (XmtcError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _call_hydra(command: str, arguments: list[str]) -> None:
    """Call `run` or `fetch`, whose arguments are Hydra's to parse."""
    from xmtc.runs.launching import interpreter

    with interpreter.spare(arguments) if command == "run" else nullcontext():
        with long_lived():
            from xmtc.runs.launching import hydra_app

        getattr(hydra_app, command)(arguments)


def _parse(arguments: list[str]) -> Namespace:
    parser = ArgumentParser("xmtc", description="Extreme multi-label text classification.")
    parser.set_defaults(arguments=arguments)  # A run records the command that made it.
    version.add_to(parser)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="train and score: xmtc run -m model=xmlcnn,cnnkim dataset=rcv1")
    commands.add_parser("fetch", help="download and prepare what `run` needs, by its overrides")
    for module in (rerun, predict, serve, evaluate, update, audit, report, score, dashboard, data):
        module.add_to(commands)

    # Overrides may also follow an option, where argparse alone no longer looks for them.
    options, rest = parser.parse_known_args(arguments)
    if "overrides" in options and all("=" in word and word[0] != "-" for word in rest):
        options.overrides += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return options
