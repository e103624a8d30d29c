"""This module computes `pooled_regions` with mean pooling on a CPU.

It takes one strip of the units and one document at a time, so the regions' responses never leave
the cache. They are not stored either: the backward pass computes them again.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from xmtc.layers.cpu.panels import empty, from_panels, to_panels
from xmtc.layers.cpu.strips import WIDTH, filled, if_above, load, store
from xmtc.layers.cpu.tasks import queue, take
from xmtc.layers.regions import Regions
from xmtc_baselines.jit import kernel, subroutine

# These are `index`, `offsets`, `Regions.of_tokens` and `Regions.of_chunks`.
_Layout = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def fast_mean_of_regions(
    vectors: Tensor, bias: Tensor, index: Tensor, offsets: Tensor, regions: Regions
) -> Tensor:
    """Return the same as `pooled_regions` with "mean", for float32 vectors on a CPU."""
    layout = tuple(tensor.numpy() for tensor in (index, offsets, *regions))
    return _MeanOfRegions.apply(vectors, bias, layout)


class _MeanOfRegions(torch.autograd.Function):
    """This autograd function works on the panels of the vectors, the biases and the means."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor, bias: Tensor, layout: _Layout) -> Tensor:
        chunks, tables = layout[3], to_panels(vectors)
        most_regions = (chunks[:, -1, 1] - chunks[:, 0, 0]).max()
        biases, scratch = to_panels(bias[None]), empty(len(tables), 2, most_regions, WIDTH)
        ctx.inputs = tables, biases, layout, scratch
        means = empty(len(tables), chunks[..., 0].size, WIDTH)
        _pool(tables, biases, layout, scratch, means)
        return from_panels(means, len(bias))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        tables, biases, layout, scratch = ctx.inputs
        d_tables, d_biases = empty(*tables.shape), empty(*biases.shape)
        _unpool(tables, biases, layout, scratch, to_panels(gradient), d_tables, d_biases)
        n_units = gradient.shape[1]
        return from_panels(d_tables, n_units), from_panels(d_biases, n_units)[0], None


@kernel(parallel=True)
def _pool(
    tables: np.ndarray, biases: np.ndarray, layout: _Layout, scratch: np.ndarray, means: np.ndarray
) -> None:
    index, offsets, spans, chunks = layout
    n_documents, n_chunks, _ = chunks.shape
    tasks = queue(len(tables))
    for _ in prange(len(tables)):
        for panel in take(tasks):
            sums = scratch[panel, 0]
            for document in range(n_documents):
                base = chunks[document, 0, 0]
                _add_up(tables[panel], biases[panel], index, offsets, spans, chunks, document, sums)
                for chunk in range(n_chunks):
                    first, end = chunks[document, chunk, 0], chunks[document, chunk, 1]
                    total = filled(0)
                    for region in range(first - base, end - base):
                        strip = load(sums, region, 0)
                        total = total + if_above(strip, 0, strip, 0)
                    store(means[panel], document * n_chunks + chunk, 0, total / (end - first))


@kernel(parallel=True)
def _unpool(
    tables: np.ndarray,
    biases: np.ndarray,
    layout: _Layout,
    scratch: np.ndarray,
    d_means: np.ndarray,
    d_tables: np.ndarray,  # out
    d_biases: np.ndarray,  # out
) -> None:
    index, offsets, spans, chunks = layout
    n_documents, n_chunks, _ = chunks.shape
    tasks = queue(len(tables))
    for _ in prange(len(tables)):
        for panel in take(tasks):
            sums, d_sums, d_table = scratch[panel, 0], scratch[panel, 1], d_tables[panel]
            _fill(d_table, len(d_table), filled(0))
            d_bias = filled(0)
            for document in range(n_documents):
                base = chunks[document, 0, 0]
                _add_up(tables[panel], biases[panel], index, offsets, spans, chunks, document, sums)
                _fill(d_sums, chunks[document, -1, 1] - base, filled(0))
                for chunk in range(n_chunks):
                    first, end = chunks[document, chunk, 0], chunks[document, chunk, 1]
                    d_mean = load(d_means[panel], document * n_chunks + chunk, 0) / (end - first)
                    for region in range(first - base, end - base):
                        d_sum = if_above(load(sums, region, 0), 0, d_mean, 0)
                        store(d_sums, region, 0, load(d_sums, region, 0) + d_sum)
                        d_bias = d_bias + d_sum
                for token in range(offsets[document], offsets[document + 1]):
                    d_vector = load(d_table, index[token], 0)
                    for region in range(spans[token, 0] - base, spans[token, 1] - base):
                        d_vector = d_vector + load(d_sums, region, 0)
                    store(d_table, index[token], 0, d_vector)
            store(d_biases[panel], 0, 0, d_bias)


@subroutine()
def _add_up(
    table: np.ndarray,
    bias: np.ndarray,
    index: np.ndarray,
    offsets: np.ndarray,
    spans: np.ndarray,
    chunks: np.ndarray,
    document: int,
    sums: np.ndarray,
) -> None:
    """Write the units' inputs in each region of a document to `sums`."""
    base = chunks[document, 0, 0]
    _fill(sums, chunks[document, -1, 1] - base, load(bias, 0, 0))
    for token in range(offsets[document], offsets[document + 1]):
        vector = load(table, index[token], 0)
        for region in range(spans[token, 0] - base, spans[token, 1] - base):
            store(sums, region, 0, load(sums, region, 0) + vector)


@subroutine()
def _fill(panel: np.ndarray, n_rows: int, strip: Any) -> None:
    for row in range(n_rows):
        store(panel, row, 0, strip)
