"""This module estimates the main memory of a training, and skips one that would not fit."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from xmtc.data.documents import Documents
from xmtc.errors import SettingError, Skipped
from xmtc.methods.base import Task
from xmtc.methods.spec import ModelSpec
from xmtc.support.machine import LIBRARY_BYTES
from xmtc_baselines.shape import Shape

GIB = 2**30
_ENCODER = 600 * 2**20  # the bytes of transformers, and of one batch of texts
_LABEL = 250  # the bytes of a label's name, its caption and their copies, as Python strings
_RANKED = 64  # the bytes of a ranked label, with its score and the copies that the metrics make
_KEPT = 8  # the bytes of a label and its score alone
_LOWERED = 0.75  # The search for a setting that would fit lowers it by this factor at a time.


def estimate(spec: ModelSpec, task: Task, shape: Shape) -> int:
    """Return about how many bytes a job holds at its peak, with its libraries and its data."""
    method = spec.create()
    data = _data_bytes(task.train) + _data_bytes(task.val) + _LABEL * task.val.labels.shape[1]
    if shape.documents > len(task.train):  # A refit joins both parts in a copy.
        data *= 2
    if method.needs_encoder and task.sentence_encoder:
        weights = sum(each.nbytes for each in task.sentence_encoder.backbone.parameters())
        data += _ENCODER + 3 * weights // 2  # Its tokeniser grows with it, as do its 8-bit weights.
    if method.needs_vectors:
        # The vectors of the whole dataset are mapped, and those of its parts are copied.
        data += 2 * 4 * task.vector_dim * (len(task.train) + len(task.val))
    return LIBRARY_BYTES + data + method.memory(task, shape)


def require_room(spec: ModelSpec, task: Task, shape: Shape) -> int:
    """Return the estimate, or raise `Skipped` with the settings that would make the job fit."""
    needed, limit = estimate(spec, task, shape), task.runtime.memory
    if limit is None or needed <= limit:
        return needed
    remedies = list(_remedies(spec, task, shape, limit))
    advice = "no single setting of the model makes it fit, so lower vocabulary.max_words"
    advice += " or label_fraction, or use a larger machine"
    if remedies:
        advice = f"it would fit with {', or with '.join(remedies)}"
    raise Skipped(
        f"training needs about {needed / GIB:,.1f} GiB, and the job has {limit / GIB:,.1f} "
        f"(memory_gb); {advice}"
    )


def require_ranking_room(n_documents: int, k: int, limit: int | None) -> None:
    """Refuse a cut-off for which the top k labels of so many documents take over `limit` bytes."""
    _require_labels_room(n_documents, k, _RANKED, limit, "metrics.k")


def require_keeping_room(n_documents: int, k: int, limit: int | None) -> None:
    """Do the same for the labels that a run only keeps, and does not score."""
    _require_labels_room(n_documents, k, _KEPT, limit, "keep_top")


def _require_labels_room(n_documents: int, k: int, size: int, limit: int | None, key: str) -> None:
    needed = size * n_documents * k
    if limit and needed > max(limit, GIB):  # Below a GiB, the ranking is not what is to blame.
        raise SettingError(
            f"the top {k:,} labels of {n_documents:,} documents need about {needed / GIB:,.1f} "
            f"GiB, and there are {limit / GIB:,.1f}; lower {key}"
        )


def _remedies(spec: ModelSpec, task: Task, shape: Shape, limit: int) -> Iterator[str]:
    """Yield each setting that makes the job fit on its own, with about the highest such value."""

    def with_threads(threads: int) -> int:
        return estimate(spec, replace(task, runtime=replace(task.runtime, threads=threads)), shape)

    if threads := _highest(task.runtime.threads, with_threads, limit):
        yield f"threads={threads}"
    for name, value in spec.create().size_settings(task, shape).items():

        def with_value(lower: int, name: str = name) -> int:
            return estimate(spec.changed({name: lower}), task, shape)

        if (lower := _highest(value, with_value, limit)) is not None:
            # The config may not list a setting of an ensemble's member, and Hydra then needs ++.
            yield f"{'++' if '.' in name else ''}model.{name}={lower}"


def _highest(value: Any, needed_with: Callable[[int], int], limit: int) -> int | None:
    """Return a value below `value` that fits, or None. A share, such as 0.1, can only be 0."""
    lowest = 0 if isinstance(value, float) else 1
    if value <= lowest or needed_with(lowest) > limit:
        return None
    while needed_with(value := max(lowest, _rounded(int(value * _LOWERED)))) > limit:
        pass
    return value


def _rounded(value: int) -> int:
    """Return the value with only its first two digits, as a user would type it."""
    unit = 10 ** max(len(str(value)) - 2, 0)
    return value // unit * unit


def _data_bytes(documents: Documents) -> int:
    """Return the bytes of the features and of two copies of the labels. Networks add the tokens."""
    return 8 * documents.features.nnz + 16 * documents.labels.nnz
