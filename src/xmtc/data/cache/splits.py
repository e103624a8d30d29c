"""This module divides a dataset's rows into the training, validation and test sets.

Only `dataset.split` seeds the random choices, so every method gets the same documents. Under
`dataset.split_by=record`, each row's side follows from its own document, and from no other row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from xmtc.data.cache.parsed import ParsedFiles
from xmtc.data.dataset import Dataset
from xmtc.data.formats.source import Source
from xmtc.errors import require

_TEST_STREAM, _VAL_STREAM, _LABEL_STREAM, _SHARE_STREAM = range(4)


class Split(NamedTuple):
    """A `Split` holds the training, validation and test rows, as indices into a `ParsedFiles`."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray

    def merged(self) -> "Split":
        """Return the split with the validation rows moved to the end of the training rows."""
        return Split(np.concatenate([self.train, self.val]), self.val[:0], self.test)


def split_rows(dataset: Dataset, parsed: ParsedFiles, val_fraction: float) -> tuple[Split, int]:
    """Return the dataset's split, and the number of untagged records that were left out of it.

    A test or validation set that the dataset does not specify is drawn from the training rows.
    With `dataset.folds`, one fold of the training rows takes the place of any test set. Untagged
    records are left out only under `dataset.skip_untagged`.
    """
    pool, test = _named_rows(dataset, parsed)
    val, n_untagged = parsed.rows("val"), 0
    if dataset.splitting.skip_untagged:
        is_tagged, n_before = parsed.is_tagged, len(pool) + len(val)
        pool, val = pool[is_tagged[pool]], val[is_tagged[val]]
        n_untagged = n_before - len(pool) - len(val)
    if dataset.held_out:
        is_tested = np.isin(parsed.digests[pool], np.fromiter(dataset.held_out, np.uint64))
        pool, test = pool[~is_tested], pool[is_tested]
    elif dataset.splitting.folds:
        is_tested = _folds(dataset, parsed, pool) == dataset.splitting.fold
        pool, test = pool[~is_tested], pool[is_tested]
    elif test is None:
        pool, test = _hold_out(dataset, parsed, pool, dataset.splitting.test_fraction, _TEST_STREAM)
    require(
        len(pool),
        f"{dataset.paths['train'][0]}: none of its {len(parsed.rows('train')):,} documents is left "
        "for training; give dataset.test, or lower dataset.test_last",
    )
    if "val" not in dataset.files:
        pool, val = _hold_out(dataset, parsed, pool, val_fraction, _VAL_STREAM)
    return Split(pool, val, test), n_untagged


def empty_parts(dataset: Dataset, split: Split, val_fraction: float) -> Iterator[str]:
    """Yield a warning for each part that a split by record should have drawn, but left empty.

    No record is moved to fill such a part, since it would move back when the file grows.
    """
    splitting, files = dataset.splitting, dataset.files
    if splitting.split_by != "record":
        return
    cause = "with dataset.split_by=record, no record happens to fall into the"
    if splitting.test_fraction and not len(split.test) and "test" not in files:
        yield f"{cause} test set, so there are no test scores; add records"
    if val_fraction and not len(split.val) and "val" not in files:
        loss = "the model is neither tuned nor calibrated, and has no threshold"
        yield f"{cause} validation set, so {loss}; add records, or raise val_fraction"


def sample_labels(
    dataset: Dataset, parsed: ParsedFiles, split: Split, fraction: float
) -> tuple[Split, np.ndarray]:
    """Keep a random `fraction` of the labels, and the rows that have at least one of them.

    The labels that are kept for a larger fraction include those for any smaller one.

    Returns:
        The split of the remaining rows, and a boolean mask of the kept labels.
    """
    n_labels = len(parsed.label_names)
    by_name = np.array(sorted(range(n_labels), key=parsed.label_names.__getitem__))
    order = by_name[_random(dataset, _LABEL_STREAM).permutation(n_labels)]
    is_kept = np.isin(np.arange(n_labels), order[: max(1, round(fraction * n_labels))])
    has_one = parsed.labels.counts(n_labels) @ is_kept > 0
    return Split(*(rows[has_one[rows]] for rows in split)), is_kept


def sample_documents(dataset: Dataset, split: Split, fraction: float) -> Split:
    """Keep a random `fraction` of the training rows, and as much of the validation rows.

    The rows that are kept for a larger fraction include those for any smaller one.
    """
    random = _random(dataset, _SHARE_STREAM)
    train, val = (
        rows[random.permutation(len(rows)) < max(1, round(fraction * len(rows)))]
        for rows in (split.train, split.val)
    )
    return Split(train, val, split.test)


def _random(dataset: Dataset, stream: int) -> np.random.RandomState:
    """Return the generator for one kind of random choice, seeded by `dataset.split`.

    NumPy has frozen `RandomState`'s output, so a split is the same under every version of NumPy.
    """
    return np.random.RandomState([dataset.splitting.split, stream])


def _named_rows(dataset: Dataset, parsed: ParsedFiles) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the training and test rows that the dataset specifies.

    The test rows are None if the dataset specifies none, so that they are still to be drawn.
    """
    rows, splitting, paths = parsed.rows("train"), dataset.splitting, dataset.paths
    if "test" in paths:
        return rows, parsed.rows("test")
    if "test_rows" in paths:
        train, test = (
            _listed_rows(dataset.source(role), splitting.split, len(rows))
            for role in ("train_rows", "test_rows")
        )
        return train, test
    if splitting.test_last:
        return rows[: -splitting.test_last], rows[-splitting.test_last :]
    return rows, None


def _hold_out(
    dataset: Dataset, parsed: ParsedFiles, rows: np.ndarray, fraction: float, stream: int
) -> tuple[np.ndarray, np.ndarray]:
    """Draw about `fraction` of `rows` as `dataset.split_by` says, and return the rest and those."""
    if dataset.splitting.split_by == "random":
        return draw(rows, parsed.digests, fraction, _random(dataset, stream))
    is_drawn = _lots(parsed.digests[rows], dataset.splitting.split, stream) < fraction
    key = "dataset.test_fraction" if stream == _TEST_STREAM else "val_fraction"
    require(
        not (len(rows) and is_drawn.all()),
        f"{dataset.paths['train'][0]}: with dataset.split_by=record, every record happens to be "
        f"held out, and none is left for training; add records, or lower {key}",
    )
    return rows[~is_drawn], rows[is_drawn]


def _folds(dataset: Dataset, parsed: ParsedFiles, rows: np.ndarray) -> np.ndarray:
    """Return each row's fold, counted from 1. All copies of a document get the same one."""
    splitting, digests = dataset.splitting, parsed.digests[rows]
    assert splitting.folds
    if splitting.split_by == "record":
        folds = (_lots(digests, splitting.split, _TEST_STREAM) * splitting.folds).astype(int)
    else:
        _, group = np.unique(digests, return_inverse=True)
        order = _random(dataset, _TEST_STREAM).permutation(group.max(initial=0) + 1)
        folds = order[group] % min(splitting.folds, len(order))
    require(
        len(np.unique(folds)) == splitting.folds,
        f"{dataset.paths['train'][0]}: its {len(rows):,} documents leave one of "
        f"{splitting.folds:,} folds empty; lower dataset.folds",
    )
    return folds + 1


def _lots(digests: np.ndarray, split: int, stream: int) -> np.ndarray:
    """Return a number from 0 to 1 for each document's hash, which looks random but is fixed.

    Any change to these numbers, or to the hashes, would test saved models on their own training
    records.
    """
    salt = f"{split} {stream}".encode()
    hashes = (xxh3_64_intdigest(salt + digest) for digest in digests.view("V8").tolist())
    return np.fromiter(hashes, np.uint64, len(digests)) / 2.0**64


def draw(
    rows: np.ndarray, digests: np.ndarray, fraction: float, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Draw about `fraction` of `rows` at random, and return the remaining and the drawn rows.

    `digests[row]` is the hash of a row's document. Rows with the same hash are copies, and all of
    them end up on the same side. At least one row always remains.
    """
    if not fraction or len(rows) < 2:
        return rows, rows[:0]
    _, first, group, sizes = np.unique(
        digests[rows], return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(first)[random.permutation(len(sizes))]
    room, drawn = min(max(round(fraction * len(rows)), 1), len(rows) - 1), []
    for number, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        if size <= room:
            drawn.append(number)
            room -= size
    if not drawn and len(sizes) > 1:
        drawn.append(sizes.argmin())
    is_drawn = np.isin(group, drawn)
    return rows[~is_drawn], rows[is_drawn]


def _listed_rows(source: Source, split: int, n_rows: int) -> np.ndarray:
    """Return the row indices in column `split` of a file that has a column for each split.

    The file counts rows from 1, and the result counts them from 0.
    """
    rows = []
    for number, line in source.filled_lines():
        cells = line.split()
        if split > len(cells):
            raise source.error(f"has {len(cells)} splits; dataset.split={split} is not one", number)
        cell = cells[split - 1]
        if not (cell.isdecimal() and len(cell) < 20 and 1 <= int(cell) <= n_rows):
            raise source.error(f"has {cell[:40]!r}; rows are numbered 1 to {n_rows:,}", number)
        rows.append(int(cell) - 1)
    if not rows:
        raise source.error("lists no rows; it needs a row number for each split on every line")
    return np.array(rows)
