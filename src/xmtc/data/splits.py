"""Which rows train, validate and test. Only `dataset.split` seeds it, so every method agrees."""

from typing import NamedTuple

import numpy as np

from xmtc.data.dataset import Dataset, Splitting
from xmtc.data.source import Source
from xmtc.data.table import Table
from xmtc.errors import require


class Split(NamedTuple):
    """Row numbers of a `Table`."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray


def split_rows(dataset: Dataset, table: Table, val_fraction: float) -> Split:
    pool, test = _hold_out_test(dataset, table)
    # RandomState's stream is frozen, so a split stays the same under every version of NumPy.
    order = np.random.RandomState([dataset.splitting.split, 1]).permutation(len(pool))
    n_val = min(max(round(val_fraction * len(pool)), 1), len(pool) - 1) if val_fraction else 0
    return Split(pool[np.sort(order[n_val:])], pool[np.sort(order[:n_val])], test)


def _hold_out_test(dataset: Dataset, table: Table) -> tuple[np.ndarray, np.ndarray]:
    rows, splitting, paths = np.arange(len(table.labels)), dataset.splitting, dataset.paths
    if "test" in paths:
        is_test = rows >= table.files[0].n_rows
    elif "test_rows" in paths:
        train, test = (
            _listed_rows(Source(paths[role]), splitting.split, len(rows))
            for role in ("train_rows", "test_rows")
        )
        return train, test
    elif splitting.test_last:
        is_test = rows >= len(rows) - splitting.test_last
    else:
        is_test = _draw_test(table.digests, splitting)
    require(
        not is_test.all(),
        f"{paths['train']}: none of its {len(rows):,} documents is left for training; "
        "give dataset.test, or lower dataset.test_fraction or dataset.test_last",
    )
    return rows[~is_test], rows[is_test]


def _draw_test(digests: np.ndarray, splitting: Splitting) -> np.ndarray:
    """A random share of the documents, with all copies of one on the same side."""
    _, group, sizes = np.unique(digests, return_inverse=True, return_counts=True)
    order = np.random.RandomState([splitting.split, 0]).permutation(len(sizes))
    n_before = np.cumsum(sizes[order]) - sizes[order]
    return np.isin(group, order[n_before < splitting.test_fraction * len(digests)])


def _listed_rows(source: Source, split: int, n_rows: int) -> np.ndarray:
    """One column of a file of 1-based row numbers, which has a column for each split."""
    rows = []
    for number, line in source.filled_lines():
        cells = line.split()
        if split > len(cells):
            raise source.error(f"has {len(cells)} splits; dataset.split={split} is not one", number)
        cell = cells[split - 1]
        if not (cell.isdecimal() and 1 <= int(cell) <= n_rows):
            raise source.error(f"has {cell[:40]!r}; rows are numbered 1 to {n_rows:,}", number)
        rows.append(int(cell) - 1)
    if not rows:
        raise source.error("lists no rows")
    return np.array(rows)
