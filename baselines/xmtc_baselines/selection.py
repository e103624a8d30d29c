"""This module selects and sorts the highest scores. Ties go to the lower id."""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import Float, Int, kernel, subroutine
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.sparse import Rows, offsets, product_row, span

# Below this length, insertion sort beats the fixed cost of a radix sort's counters.
_SHORT = 48
_ROWS_PER_JOB = 4096


def top_k(scores: csr_array, k: int) -> Ranking:
    """Return the k highest stored entries of each row as a ranking. Implicit zeros are ignored."""
    ranking = Ranking.blank(scores.shape[0], k)
    _fill(Rows.of(scores), *ranking)
    return ranking


def top_k_of_product(A: csr_array, B: csr_array, k: int) -> Ranking:
    """Return `top_k(A @ B, k)`, holding only one row of the product at a time."""
    ranking = Ranking.blank(A.shape[0], k)
    _fill_from_product(Rows.of(A), Rows.of(B), *ranking)
    return ranking


def top_k_of_dense(scores: np.ndarray, k: int) -> Ranking:
    """Return the k highest entries of each row of a dense array, leaving out any of -inf."""
    ranking = Ranking.blank(len(scores), k)
    _fill_from_dense(np.require(scores, np.float32, ["C_CONTIGUOUS", "WRITEABLE"]), *ranking)
    return ranking


def keep_top_k(scores: csr_array, k: int) -> csr_array:
    """Return `scores` with only the k highest stored entries of each row."""
    if np.diff(scores.indptr).max(initial=0) <= k:
        return scores
    return to_sparse(top_k(scores, k), scores.shape[1])


def keep_largest(matrix: Rows, k: int, workers: Workers) -> Rows:
    """Return `matrix` with only the k entries of largest magnitude in each row."""
    lengths = np.diff(matrix.indptr)
    if lengths.max(initial=0) <= k:
        return matrix
    indptr = offsets(lengths.clip(max=k))
    kept = Rows(
        indptr, np.empty(indptr[-1], np.uint32), np.empty(indptr[-1], np.float32), matrix.width
    )
    workers.run(
        lambda block: _copy_largest(matrix, block.start, block.stop, kept),
        workers.share(len(lengths), _ROWS_PER_JOB),
    )
    return kept


@kernel()
def _copy_largest(matrix: Rows, first: int, end: int, kept: Rows) -> None:
    for row in range(first, end):
        start, stop = matrix.indptr[row], matrix.indptr[row + 1]
        at, room = kept.indptr[row], kept.indptr[row + 1] - kept.indptr[row]
        is_kept = np.ones(stop - start, np.bool_)
        if room < stop - start:
            for place in argsort_descending(np.abs(matrix.data[start:stop]))[room:]:
                is_kept[place] = False
        for p in range(start, stop):
            if is_kept[p - start]:
                kept.indices[at], kept.data[at] = matrix.indices[p], matrix.data[p]
                at += 1


def to_sparse(ranking: Ranking, n_labels: int) -> csr_array:
    """Return a ranking's scores as a sparse matrix of shape (documents, labels)."""
    found = ranking.labels != NO_LABEL
    labels = ranking.labels[found].view(np.uint32)
    return Rows(offsets(found.sum(axis=1)), labels, ranking.scores[found], n_labels).to_scipy()


@kernel()
def _fill(candidates: Rows, labels: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(labels)):
        size = min(labels.shape[1], candidates.indptr[row + 1] - candidates.indptr[row])
        heap_labels, heap_scores = labels[row, :size], scores[row, :size]
        for p in span(candidates.indptr, row):
            label, score = np.int32(candidates.indices[p]), candidates.data[p]
            if beats(label, score, heap_labels[0], heap_scores[0]):
                replace_worst(heap_labels, heap_scores, label, score)
        sort_heap(heap_labels, heap_scores)


@kernel()
def _fill_from_product(A: Rows, B: Rows, labels: np.ndarray, scores: np.ndarray) -> None:
    sums, columns = np.zeros(B.width, np.float32), np.empty(B.width + 1, np.uint32)
    for row in range(len(labels)):
        heap_labels, heap_scores = labels[row], scores[row]
        for column in columns[: product_row(A, row, B, sums, columns)]:
            label, score, sums[column] = np.int32(column), sums[column], 0
            if beats(label, score, heap_labels[0], heap_scores[0]):
                replace_worst(heap_labels, heap_scores, label, score)
        sort_heap(heap_labels, heap_scores)


@kernel()
def _fill_from_dense(dense: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(labels)):
        select(dense[row], labels[row], scores[row])


@kernel(_nrt=False)
def select(dense: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> None:
    """Fill a row of `Ranking.blank` with the highest entries of a dense vector."""
    worst = scores[0]
    for label in range(np.uint64(len(dense))):
        if dense[label] > worst:
            replace_worst(labels, scores, np.int32(label), dense[label])
            worst = scores[0]
    sort_heap(labels, scores)


@kernel(_nrt=False)
def beats(label: Int, score: Float, other_label: Int, other_score: Float) -> bool:
    """Return whether the first entry ranks higher: by its score or, in a tie, by its lower id."""
    return bool(score > other_score or (score == other_score and label < other_label))


@kernel(_nrt=False)
def replace_worst(labels: np.ndarray, scores: np.ndarray, label: Int, score: Float) -> None:
    """Replace the worst entry of a heap by a new entry, and restore the heap's order.

    `labels` and `scores` together form a binary min-heap, whose worst entry is at index 0. A row of
    `Ranking.blank` is a valid heap to start from.
    """
    hole, child = 0, 1
    while child < len(labels):
        if child + 1 < len(labels):
            child += beats(labels[child], scores[child], labels[child + 1], scores[child + 1])
        if not beats(label, score, labels[child], scores[child]):
            break
        labels[hole], scores[hole] = labels[child], scores[child]
        hole, child = child, 2 * child + 1
    labels[hole], scores[hole] = label, score


@kernel(_nrt=False)
def sort_heap(labels: np.ndarray, scores: np.ndarray) -> None:
    """Sort a heap that `replace_worst` has filled, in place and with the best entry first."""
    for last in range(len(labels) - 1, 0, -1):
        worst = labels[0], scores[0]
        replace_worst(labels[:last], scores[:last], labels[last], scores[last])
        labels[last], scores[last] = worst


@kernel()
def argsort_descending(values: np.ndarray) -> np.ndarray:
    """Return the indices that sort float32 values from the largest down, stably, in linear time."""
    # An entry packs a sort key into its high 32 bits and the value's index into its low 32 bits.
    # The key is the float's bits, flipped so that larger floats are smaller unsigned integers.
    entries = np.empty(len(values), np.uint64)
    for position, bits in enumerate(values.view(np.uint32)):
        key = bits if bits >> 31 else bits ^ 0x7FFFFFFF
        entries[position] = key << 32 | position
    if len(entries) < _SHORT:
        _insertion_sort(entries)
    else:
        _radix_sort(entries)
    order = np.empty(len(values), np.uint32)
    for rank, entry in enumerate(entries):
        order[rank] = entry & 0xFFFFFFFF
    return order


@subroutine()
def _insertion_sort(entries: np.ndarray) -> None:
    for end in range(1, len(entries)):
        entry, hole = entries[end], end
        while hole > 0 and entries[hole - 1] > entry:
            entries[hole] = entries[hole - 1]
            hole -= 1
        entries[hole] = entry


@subroutine()
def _radix_sort(entries: np.ndarray) -> None:
    """Sort the entries in place and stably by their high 32 bits, one byte in each pass.

    The passes alternate between two buffers. There are four, so the result ends up in `entries`.
    """
    source, target = entries, np.empty(len(entries), np.uint64)
    cursor = np.empty(256, np.uint32)
    for shift in range(32, 64, 8):
        cursor[:] = 0
        for entry in source:
            cursor[entry >> shift & 255] += 1
        start = 0
        for byte in range(256):
            start, cursor[byte] = start + cursor[byte], start
        for entry in source:
            byte = entry >> shift & 255
            target[cursor[byte]] = entry
            cursor[byte] += 1
        source, target = target, source
