"""These helpers declare the subcommands, and read the arguments that several of them share."""

import re
import shutil
import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from xmtc.errors import require
from xmtc.files import naming_a_full_disk

if TYPE_CHECKING:
    from xmtc.tagger import Tagger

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


def add_loading(parser: ArgumentParser, trusts_classes: bool = True) -> None:
    """Let a subcommand take the options of `Tagger.load`."""
    option = parser.add_argument
    option("--device", default="auto", help="cpu, cuda or cuda:N (default: a GPU if one is usable)")
    option("--threads", type=int, help="the number of cores to use (default: all)")
    about = "a model that would import a class from outside xmtc"
    if trusts_classes:
        option(
            "--no-outside-classes",
            dest="outside_classes",
            action="store_false",
            help=f"refuse {about}",
        )
    else:
        option("--outside-classes", action="store_true", help=f"allow {about}")


def load_tagger(folder: Path, options: Namespace) -> "Tagger":
    """Load a model with the options of `add_loading`."""
    from xmtc.tagger import Tagger

    return Tagger.load(
        folder,
        device=options.device,
        threads=options.threads,
        outside_classes=options.outside_classes,
    )


def files_and_overrides(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Tell the files among some arguments from the settings, which must not name others instead."""
    files = [word for word in words if not re.match("[^=]+=|~[^/]", word) or Path(word).exists()]
    overrides = [word for word in words if word not in files]
    require(files, "name the tagged files")
    require(
        not any(each.startswith("dataset.train=") for each in overrides),
        "name the tagged files without dataset.train=",
    )
    return files, overrides


@contextmanager
def rereadable(file: str) -> Iterator[Path]:
    """Yield a path that can be read twice, as format detection needs. A pipe is copied to disk."""
    path = Path(file)
    if file != "-" and not (path.is_fifo() or path.is_char_device()):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        pipe = sys.stdin.buffer if file == "-" else path.open("rb")
        with naming_a_full_disk(copy), pipe, copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        yield copy
