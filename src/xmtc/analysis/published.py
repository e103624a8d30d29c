"""This module reads published.csv, which holds the scores and times that papers report."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from xmtc.analysis.runs import Run

_KEYS = ("source", "dataset", "missing_labels", "model", "method")


class Published(NamedTuple):
    """`Published` holds one paper's figures for one model on one dataset.

    Attributes:
        source: The paper, such as "Liu et al. 2017", or the method if it is not simply our model.
        figures: The scores in percent under their metrics' names, and the seconds under "train"
            and "test".
    """

    source: str
    figures: dict[str, float]


def published_for(run: Run, model: str | None) -> list[Published]:
    """Return what `published` gives for a model on the dataset of `run`.

    The list is empty unless the run's data has the published counts.
    """
    if not run.data.get("has_published_counts"):
        return []
    return published(run.dataset, model, float(run.config["missing_labels"]))


def published(dataset: str, model: str | None, missing_labels: float = 0) -> list[Published]:
    """Return the figures that papers report for a model on a dataset.

    If `model` is None, they are those of every method that has a name of its own in the file.
    Such a row's model is the one of ours that is most like it, if any is.
    """
    return [
        Published(
            row["method"] or row["source"],
            {key: float(value) for key, value in row.items() if value and key not in _KEYS},
        )
        for row in _rows()
        if (row["dataset"], float(row["missing_labels"])) == (dataset, missing_labels)
        and (row["method"] if model is None else row["model"] == model)
    ]


@cache
def _rows() -> list[dict[str, str]]:
    text = (files("xmtc.analysis") / "published.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))
