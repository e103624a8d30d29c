"""Figures that others have published, from published.csv: scores in percent, and seconds."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from xmtc.analysis.runs import Run

_KEYS = ("source", "dataset", "missing_labels", "model")


class Published(NamedTuple):
    source: str
    figures: dict[str, float]  # by metric, and "train" and "test"


def published_for(dataset: Run, model: str) -> list[Published]:
    """Nothing unless the run's data had the published counts."""
    if not dataset.data.get("has_published_counts"):
        return []
    wanted = dataset.dataset, float(dataset.config["missing_labels"]), model
    return [
        Published(row["source"], {k: float(v) for k, v in row.items() if v and k not in _KEYS})
        for row in _rows()
        if (row["dataset"], float(row["missing_labels"]), row["model"]) == wanted
    ]


@cache
def _rows() -> list[dict[str, str]]:
    text = (files("xmtc.analysis") / "published.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))
