"""These helpers declare the subcommands and the arguments that several of them share."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable
from pathlib import Path

Commands = _SubParsersAction


def add_command(
    commands: Commands, name: str, run: Callable[[Namespace], None], about: str
) -> ArgumentParser:
    """Add a subcommand that calls `run` with its parsed options, and return its parser."""
    parser = commands.add_parser(name, help=about, description=about)
    parser.set_defaults(command=run)
    return parser


def add_overrides(parser: ArgumentParser, example: str = "dataset=eurlex") -> None:
    """Let a subcommand take the same overrides and config folder as `xmtc run`."""
    parser.add_argument("overrides", nargs="*", help=f"as for run, such as {example}")
    parser.add_argument("--config-dir", type=Path, help="a folder of your own configs")
