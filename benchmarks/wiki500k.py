"""This script extrapolates the CPU methods' costs to Wiki-500K. It trains and measures nothing.

A time is that of scaling.py at Amazon-670K's shape, as recorded in benchmarks/timings, multiplied
by the ratio of the two datasets' non-zero features. The memory is the model's own estimate for
Wiki-500K's counts, on the assumption that its words and its labels follow Zipf's law.
"""

import json
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from common import compose, print_header, print_row
from generated import N_TRAIN
from scaling import BUDGETS, GIB
from scipy.optimize import brentq

from xmtc.support.machine import LIBRARY_BYTES, usable_cores
from xmtc_baselines.shape import ENTRY, Shape

DOCUMENTS, ENTRIES, LABELS, PAIRS = 1_813_391, 690_000_000, 501_070, 8_650_000
WORDS = 500_000  # This is the default of vocabulary.max_words.
GENERATED_ENTRIES = 75 * N_TRAIN


def zipf_counts(columns: int, total: int) -> np.ndarray:
    """Return each column's number of documents, such that they add up to about `total`."""

    def counts(draws: float) -> np.ndarray:
        return DOCUMENTS * -np.expm1(-draws / np.arange(1, columns + 1))

    return counts(brentq(lambda draws: counts(draws).sum() - total, 0, columns)).round().astype(int)


def estimate(shape: Shape, name: str, *overrides: str) -> str:
    """Return the GiB of the libraries, the training set and the model."""
    method = compose(f"model={name}", "dataset=wiki500k", *overrides).model.create()
    model = method.model_class(**method.keywords)._estimate_memory(shape, usable_cores())
    return f"{(LIBRARY_BYTES + ENTRY * (ENTRIES + 2 * PAIRS) + model) / GIB:,.0f}"


def main() -> None:
    ArgumentParser(description=__doc__).parse_args()
    shape = Shape(DOCUMENTS, zipf_counts(WORDS, ENTRIES), zipf_counts(LABELS, PAIRS))
    print_header(["Model", "Train hours", "GiB", "GiB with the default settings"])
    for path in sorted(Path(__file__).with_name("timings").glob("full-*.json")):
        for row in json.loads(path.read_text("utf-8"))["output"][2:]:
            model, seconds = row.strip("| ").split(" | ")[:2]
            name, *changes = model.strip("`").split()
            hours = float(seconds.replace(",", "")) * ENTRIES / GENERATED_ENTRIES / 3600
            budget = estimate(shape, name, *BUDGETS[name].split(), *changes)
            print_row([model, f"{hours:.1f}", budget, estimate(shape, name)])


if __name__ == "__main__":
    main()
