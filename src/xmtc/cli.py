"""The `xmtc` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from xmtc.errors import XmtcError, require_count


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments[:1] in (["run"], ["fetch"]):  # the rest of the line is Hydra's
            from xmtc.runs import app

            getattr(app, arguments[0])(arguments[1:])
        else:
            options = _parser().parse_args(arguments)
            options.command(options)
    except BrokenPipeError:  # as when piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (XmtcError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("xmtc", description="Extreme multi-label text classification.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="train and score: xmtc run -m model=xmlcnn,cnnkim dataset=rcv1")
    commands.add_parser(
        "fetch", help="download and prepare what `run` needs, by the same overrides"
    )

    predict = commands.add_parser("predict", help="tag documents with a saved model")
    predict.add_argument(
        "model", type=Path, metavar="MODEL_DIR", help="a run folder, or its model/"
    )
    predict.add_argument("file", metavar="FILE", help="the documents; - for standard input")
    predict.add_argument("--top-k", type=int, default=5, help="labels for each (default: 5)")
    predict.add_argument("--format", default="auto", help="as dataset.format (default: auto)")
    predict.add_argument(
        "--index-base", type=int, choices=(0, 1), help="first feature index (default: as trained)"
    )
    predict.set_defaults(command=_predict)

    data = commands.add_parser("data", help="list the datasets, or describe one")
    topics = data.add_subparsers(required=True, metavar="COMMAND")
    listing = topics.add_parser("list", help="the named datasets, and whether their files are here")
    stats = topics.add_parser("stats", help="counts and averages of a dataset or a file")
    stats.add_argument("dataset", metavar="NAME-or-FILE")
    for topic, command in [(listing, _list), (stats, _stats)]:
        topic.add_argument("overrides", nargs="*", help="as for run, such as data_dir=DIR")
        topic.add_argument("--config-dir", type=Path, help="a folder of your own configs")
        topic.set_defaults(command=command)
    return parser


def _predict(options: argparse.Namespace) -> None:
    from xmtc.data.source import Source
    from xmtc.tagger import Tagger

    require_count("--top-k", options.top_k)
    tagger = Tagger.load(options.model)
    with _rereadable(options.file) as path:
        source = Source(path, "standard input" if options.file == "-" else options.file)
        for record in tagger.tag(source, options.top_k, options.format, options.index_base):
            line = json.dumps(record, ensure_ascii=False) + "\n"
            sys.stdout.buffer.write(line.encode(errors="backslashreplace"))  # UTF-8 in any locale
    sys.stdout.flush()
    for warning in source.warnings:
        print(f"warning: {warning}", file=sys.stderr)


@contextmanager
def _rereadable(file: str) -> Iterator[Path]:
    """Telling a format takes a first look, which a pipe does not allow: keep a copy on disk."""
    path = Path(file)
    if file != "-" and not (path.is_fifo() or path.is_char_device()):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with sys.stdin.buffer if file == "-" else path.open("rb") as pipe, copy.open("wb") as out:
            shutil.copyfileobj(pipe, out)
        yield copy


def _list(options: argparse.Namespace) -> None:
    from xmtc.runs.catalogue import list_datasets

    list_datasets(options.overrides, options.config_dir)


def _stats(options: argparse.Namespace) -> None:
    from xmtc.runs.catalogue import print_stats

    print_stats(options.dataset, options.overrides, options.config_dir)
