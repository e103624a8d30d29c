"""This script compares `experiment=fast_tagger` with Annif's ensemble of Omikuji and MLLM.

Both tools get the same training records, test records and vocabulary as files, and all the cores.
Each runs as its users run it, in whole commands and with an empty cache. Training is everything
from those files to a saved model, and tagging includes the start and the loading of that model.
The memory is the peak of the largest process. xmtc first runs once on a few records, since it
compiles its kernels once for each installation, whereas Omikuji comes compiled.

`make annif` installs Annif.
"""

import gzip
import json
import os
import shlex
import shutil
import sys
import sysconfig
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from common import argument_parser, compose, load_corpus, print_header, print_row
from peers.annif_ensemble import BONSAI, Annif, Settings
from peers.commands import Cost, in_turn

from xmtc.data.ragged import Ragged
from xmtc.metrics.scoring import Scoring
from xmtc.runs.overrides import quoted
from xmtc.support import machine
from xmtc_baselines import Ranking

XMTC = Path(sysconfig.get_path("scripts"), "xmtc")
K = 5
WARM_UP = 1000  # xmtc compiles its kernels on so many records.
TOOLS = {"annif": "Annif", "xmtc": "xmtc"}

Record = Mapping[str, Any]  # It has the fields of text, and "labels".


class Problem(NamedTuple):
    """A `Problem` has a dataset's overrides, its fields, its vocabulary and Annif's settings."""

    overrides: Sequence[str]
    fields: Sequence[str]
    label_set: str
    annif: Settings


PROBLEMS = {
    # Annif's makers chose these settings for this data. They are in projects.toml of
    # github.com/NatLibFi/Annif-LLMs4Subjects at 96ed135.
    "tib": Problem(
        [],
        ["title", "abstract"],
        "subjects.csv.gz",
        Settings(
            "en",
            omikuji={"analyzer": "snowball(english)", "ngram": 2, "min_df": 5, **BONSAI},
            mllm={"analyzer": "simplemma(en)"},
            mllm_weight=0.1623,
        ),
    ),
    # On every fifth training record, these settings beat Parabel, single words, and the analyzers
    # snowball and simplemma in nDCG@5. `annif hyperopt` chose the weight there.
    "archaeology": Problem(
        ["dataset.form=jsonl", "dataset.split_by=record", "dataset.test_fraction=0.2"],
        ["text"],
        "yso-archaeology.ttl",
        Settings(
            "fi",
            omikuji={"analyzer": "voikko(fi)", "ngram": 2, **BONSAI},
            mllm={"analyzer": "voikko(fi)"},
            mllm_weight=0.39,
        ),
    ),
}


class Xmtc(NamedTuple):
    """`Xmtc` runs our command with these overrides, and keeps all its files in `folder`."""

    overrides: Sequence[str]
    folder: Path

    def train(self, records: Sequence[Record], label_set: Path) -> Cost:
        self._write("train.jsonl", records)
        files = ["dataset.train=train.jsonl", f"dataset.label_set={label_set}", "export=model"]
        places = ["cache_dir=cache", "out=outputs", "wandb.mode=disabled"]
        return in_turn([[XMTC, "run", *self.overrides, *files, *places]], self.folder)

    def tag(self, records: Sequence[Record], k: int) -> tuple[list[list[str]], Cost]:
        self._write("test.jsonl", ({f: r[f] for f in r if f != "labels"} for r in records))
        command = [XMTC, "predict", "model", "test.jsonl", f"--top-k={k}", "--output=tags.jsonl"]
        cost = in_turn([command], self.folder)
        lines = (self.folder / "tags.jsonl").read_bytes().splitlines()
        return [json.loads(line)["labels"] for line in lines], cost

    def _write(self, name: str, records: Iterable[Record]) -> None:
        (self.folder / name).write_text("".join(f"{json.dumps(r)}\n" for r in records), "ascii")


def read(name: str, data_dir: str) -> tuple[list[Record], list[Record], Path]:
    """Return a dataset's training records and test records, and the path of its vocabulary."""
    problem = PROBLEMS[name]
    place = f"data_dir={quoted(data_dir)}"
    config = compose(f"dataset={name}", *problem.overrides, "val_fraction=0", place)
    corpus, paths = load_corpus(config), config.dataset.paths
    # The corpus has the split and the labels, and the files have the texts field by field.
    files = (gzip.decompress(path.read_bytes()) for path in paths["train"] + paths.get("test", []))
    rows = [json.loads(line) for content in files for line in content.splitlines()]
    train_rows = np.setdiff1d(np.arange(len(rows)), corpus.test_rows)
    train, test = (
        [
            {field: rows[row][field] or "" for field in problem.fields}
            | {"labels": [corpus.label_names[label] for label in labels]}
            for row, labels in zip(numbers, part.labels.tolil().rows, strict=True)
        ]
        for numbers, part in [(train_rows, corpus.train), (corpus.test_rows, corpus.test)]
    )
    return list(train), list(test), config.dataset.folder / problem.label_set


def sample(records: Sequence[Record], count: int | None) -> list[Record]:
    """Return `count` of the records at random, or all of them, in their order."""
    rows = np.random.RandomState(0).permutation(len(records))[:count]
    return [records[row] for row in sorted(rows)]


def score(predictions: Sequence[Sequence[str]], records: Sequence[Record]) -> dict[str, float]:
    """Score the predicted labels by the metrics of a job."""
    true = [record["labels"] for record in records]
    names = dict.fromkeys(name for labels in (*true, *predictions) for name in labels)
    ids = {name: number for number, name in enumerate(names)}
    truth = Ragged.from_lists([[ids[name] for name in labels] for labels in true]).counts(len(ids))
    ranking = Ranking.blank(len(records), K)
    for row, labels in zip(ranking.labels, predictions, strict=True):
        row[: len(labels)] = [ids[name] for name in labels]
    return Scoring(np.ones(len(ids)), (1, K)).score(ranking, truth)


def measure(
    tool: Annif | Xmtc, train: Sequence[Record], test: Sequence[Record], label_set: Path
) -> list[float]:
    """Train the tool and tag the test records with it, and return the figures of its row."""
    training = tool.train(train, label_set)
    predictions, tagging = tool.tag(test, K)
    scores, peak = score(predictions, test), max(training.peak_bytes, tagging.peak_bytes)
    times = [training.seconds, tagging.seconds, len(test) / tagging.seconds]
    return [100 * scores[f"nDCG@{K}"], 100 * scores["P@1"], *times, peak / 2**30]


def compare(name: str, options: Namespace) -> None:
    """Print a row for each tool on this dataset, and one of their ratios."""
    train, test, label_set = read(name, options.data_dir)
    train, test = sample(train, options.sample), sample(test, options.sample)
    overrides, figures = shlex.split(options.xmtc), {}
    if "xmtc" in options.tools:
        with TemporaryDirectory() as folder:
            few = sample(train, WARM_UP)
            measure(Xmtc(overrides, Path(folder)), few, few, label_set)
    for tool in options.tools:
        with TemporaryDirectory() as folder:
            annif = Annif(options.annif, PROBLEMS[name].annif, machine.usable_cores(), Path(folder))
            runner = annif if tool == "annif" else Xmtc(overrides, Path(folder))
            figures[tool] = measure(runner, train, test, label_set)
        cells = (f"{x:,.{n}f}" for x, n in zip(figures[tool], (2, 2, 1, 1, 0, 2), strict=True))
        print_row([name, TOOLS[tool], *cells])
    if len(figures) == len(TOOLS):
        ratios = np.divide(figures["xmtc"], figures["annif"])
        print_row([name, "xmtc / Annif", *(f"{ratio:.2f}" for ratio in ratios)])


def add_annif_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--annif",
        default=os.getenv("ANNIF", ".venv-annif/bin/annif"),
        metavar="COMMAND",
        help="Annif's command (default: $ANNIF, or the one that `make annif` installs)",
    )


def annif_command(name: str) -> str:
    """Return the path of Annif's command, or exit with the remedy if there is none."""
    if not (command := shutil.which(name)):
        sys.exit(f"{name} does not exist: run `make annif`, or give --annif")
    return str(Path(command).absolute())


def main() -> None:
    parser = argument_parser(__doc__)
    option = parser.add_argument
    option("--datasets", nargs="+", choices=PROBLEMS, default=[*PROBLEMS], help="(default: both)")
    option("--tools", nargs="+", choices=TOOLS, default=[*TOOLS], help="(default: both)")
    option("--sample", type=int, metavar="N", help="take only N training and N test records")
    option(
        "--xmtc",
        default="experiment=fast_tagger",
        metavar="OVERRIDES",
        help="the arguments of `xmtc run`, in quotes (default: %(default)s)",
    )
    add_annif_option(parser)
    options = parser.parse_args()
    if "annif" in options.tools:
        options.annif = annif_command(options.annif)
    columns = [f"nDCG@{K}", "P@1", "Train s", "Tag s", "Records a second", "Peak GiB"]
    print_header(["Data", "Tool", *columns], n_left=2)
    for name in options.datasets:
        compare(name, options)


if __name__ == "__main__":
    main()
