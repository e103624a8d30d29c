"""`xmtc data`: which datasets there are, and what is in one."""

import sys
from importlib.resources import files
from pathlib import Path

from xmtc.data.dataset import choose_form
from xmtc.data.formats.archives import file_on_disk
from xmtc.data.stats import describe
from xmtc.errors import require
from xmtc.runs.config import CONFIG_MODULE, Config
from xmtc.runs.console import print_table
from xmtc.runs.overrides import quote_overrides, quoted


def list_datasets(overrides: list[str], config_dir: Path | None) -> None:
    rows = []
    for name in _names(config_dir):
        config = compose([f"dataset={name}", *overrides], config_dir)
        values = config["dataset"]
        if name == "custom" or values["builder"]:
            state, published = "built in" if values["builder"] else "yours", {}
        else:
            form = choose_form(config.forms())
            state = (
                "here" if not form.missing else "download" if form.downloads else "place by hand"
            )
            published = dict(form.published)
        published.setdefault("labels", published.get("train_labels", 0))
        counts = (
            f"{published[k]:,}" if published.get(k) else "" for k in ("train", "test", "labels")
        )
        rows.append([name, values["about"] or "", state, *counts])
    header = ["dataset", "what", "files", "train", "test", "labels"]
    print_table(header, rows, n_left=3, title=f"data_dir: {config['data_dir']}")


def print_stats(name_or_file: str, overrides: list[str], config_dir: Path | None) -> None:
    names = _names(config_dir)
    if name_or_file in names:
        choice = [f"dataset={name_or_file}"]
    else:
        is_file = file_on_disk(Path(name_or_file))
        require(is_file, f"{name_or_file} is neither a file nor one of: {', '.join(names)}")
        choice = [
            "dataset=custom",
            f"dataset.train={quoted(name_or_file)}",
            "dataset.test_fraction=0",
            "dataset.skip_untagged=false",
        ]
    config = compose([*choice, *overrides, "val_fraction=0"], config_dir)
    corpus = config.load_corpus()
    for warning in corpus.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    rows = (
        [symbol, meaning, "-" if value is None else f"{value:,.{0 if type(value) is int else 2}f}"]
        for symbol, meaning, value in describe(corpus)
    )
    read_as = ", ".join(
        filter(None, [config.dataset.form, *dict.fromkeys(corpus.formats.values())])
    )
    read_as += f"; {corpus.layout}" if str(corpus.layout) else ""
    print_table(["", name_or_file, ""], rows, n_left=2, title=f"Read as: {read_as}")


def _names(config_dir: Path | None) -> list[str]:
    folders = [files(CONFIG_MODULE), *([config_dir] if config_dir else [])]
    groups = (group for folder in folders if (group := folder / "dataset").is_dir())
    entries = {entry.name for group in groups for entry in group.iterdir()}
    return sorted(name.removesuffix(".yaml") for name in entries if name.endswith(".yaml"))


def compose(overrides: list[str], config_dir: Path | None) -> Config:
    if config_dir:
        overrides = [*overrides, f"hydra.searchpath=[{quoted(f'file://{config_dir.absolute()}')}]"]
    return Config.compose(*quote_overrides(overrides))
