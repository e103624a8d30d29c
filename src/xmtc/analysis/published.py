"""This module reads published.csv, which holds the scores and times that papers report."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from xmtc.analysis.runs import Run

_KEYS = ("source", "dataset", "missing_labels", "model")


class Published(NamedTuple):
    """`Published` holds one paper's figures for one model on one dataset.

    Attributes:
        source: The paper, such as "Liu et al. 2017".
        figures: The scores in percent under their metrics' names, and the seconds under "train"
            and "test".
    """

    source: str
    figures: dict[str, float]


def published_for(run: Run, model: str) -> list[Published]:
    """Return the figures that papers report for a model on the dataset of `run`.

    The list is empty unless the run's data has the published counts.
    """
    if not run.data.get("has_published_counts"):
        return []
    return published(run.dataset, model, float(run.config["missing_labels"]))


def published(dataset: str, model: str, missing_labels: float = 0) -> list[Published]:
    """Return the figures that papers report for a model on a dataset."""
    wanted = dataset, missing_labels, model
    return [
        Published(row["source"], {k: float(v) for k, v in row.items() if v and k not in _KEYS})
        for row in _rows()
        if (row["dataset"], float(row["missing_labels"]), row["model"]) == wanted
    ]


@cache
def _rows() -> list[dict[str, str]]:
    text = (files("xmtc.analysis") / "published.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))
