"""`xmtc data` lists the named datasets, or describes one."""

import logging
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from xmtc.cli.arguments import Commands, add_command, add_overrides
from xmtc.errors import require
from xmtc_baselines.checks import suggestion

logger = logging.getLogger(__name__)


def add_to(commands: Commands) -> None:
    """Declare `xmtc data` and its arguments."""
    parser = commands.add_parser("data", help="list the datasets, or describe one")
    topics = parser.add_subparsers(required=True, metavar="COMMAND")
    about = "list the named datasets, and say whether their files are here"
    add_overrides(add_command(topics, "list", list_datasets, about))
    about = "show the counts and the first records of a dataset, a file or a folder"
    stats = add_command(topics, "stats", print_stats, about)
    stats.add_argument("dataset", metavar="NAME-or-FILE")
    add_overrides(stats)


def list_datasets(options: Namespace) -> None:
    """Print a table of the named datasets, with their published counts and their files' state."""
    from xmtc.data.dataset import choose_form
    from xmtc.runs.composition import compose
    from xmtc.runs.console import print_table

    rows = []
    for name in _dataset_names(options.config_dir):
        config = compose([f"dataset={name}", *options.overrides], options.config_dir)
        settings = config.settings.dataset
        if name == "custom" or settings.builder:
            state, published = "built in" if settings.builder else "yours", {}
        else:
            form = choose_form(config.forms())
            absent = "download" if form.downloads else "place by hand"
            state, published = absent if form.missing else "here", dict(form.published)
        published.setdefault("labels", published.get("train_labels", 0))
        counts = (published.get(key) for key in ("train", "test", "labels"))
        rows.append([name, settings.about or "", state, *(f"{n:,}" if n else "" for n in counts)])
    header = ["dataset", "what", "files", "train", "test", "labels"]
    print_table(header, rows, n_left=3, title=f"data_dir: {config.places.data_dir}")


def print_stats(options: Namespace) -> None:
    """Print the statistics of a named dataset or of a file, and say how it was read."""
    from xmtc.data.formats.archives import file_on_disk
    from xmtc.data.stats import describe, describe_filter, describe_label_set, first_records
    from xmtc.runs.composition import compose
    from xmtc.runs.console import print_table
    from xmtc.runs.overrides import quoted

    name, names = options.dataset, _dataset_names(options.config_dir)
    if name in names:
        choice = [f"dataset={name}"]
    else:
        problem = f"{name} is neither a file nor one of: {', '.join(names)}"
        require(file_on_disk(Path(name)) or Path(name).is_dir(), problem + suggestion(name, names))
        choice = [
            "dataset=custom",
            f"dataset.train={quoted(name)}",
            "dataset.test_fraction=0",
            "dataset.skip_untagged=false",
        ]
    config = compose([*choice, *options.overrides, "val_fraction=0"], options.config_dir)
    corpus = config.load_corpus()
    for warning in corpus.warnings:
        logger.warning(warning)
    rows = (
        [symbol, meaning, "-" if value is None else f"{value:,.{0 if type(value) is int else 2}f}"]
        for symbol, meaning, value in describe(corpus)
    )
    formats = dict.fromkeys(corpus.formats.values())
    read_as = ", ".join(filter(None, [config.dataset.form, *formats]))
    read_as += f"; {corpus.layout}" if str(corpus.layout) else ""
    print_table(["", name, ""], rows, n_left=2, title=f"Read as: {read_as}")
    for line in filter(None, [describe_label_set(corpus), describe_filter(corpus)]):
        print(line)
    print("The first records, as they were understood:")
    for record in first_records(corpus):
        print("".join(f"\n  {key:<7}{value}" for key, value in record.items()))


def _dataset_names(config_dir: Path | None) -> list[str]:
    folders = [files("xmtc.conf"), *([config_dir] if config_dir else [])]
    groups = (group for folder in folders if (group := folder / "dataset").is_dir())
    entries = {entry.name for group in groups for entry in group.iterdir()}
    return sorted(name.removesuffix(".yaml") for name in entries if name.endswith(".yaml"))
