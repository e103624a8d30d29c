from typing import NamedTuple

import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.baselines.problems import signed
from xmtc_baselines import storage


class Inner(NamedTuple):
    length: int
    matrix: csr_array


class Outer(NamedTuple):
    inner: Inner
    values: np.ndarray


def test_nested_state_comes_back_as_it_was(tmp_path):
    parts = [Outer(Inner(n, signed(n, 5)), np.arange(n, dtype=np.int8)) for n in range(1, 13)]
    storage.save(tmp_path / "state.npz", {"parts_": parts, "none_": [], "rate_": 0.5})
    state = storage.load(tmp_path / "state.npz", {"parts_": list[Outer]})
    assert (state["none_"], state["rate_"]) == ([], 0.5)
    for before, after in zip(parts, state["parts_"], strict=True):
        assert after.inner.length == before.inner.length
        assert (after.inner.matrix != before.inner.matrix).nnz == 0
        np.testing.assert_array_equal(after.values, before.values, strict=True)


def test_nothing_is_pickled_or_unpickled(tmp_path):
    with pytest.raises(ValueError, match="pickle"):
        storage.save(tmp_path / "state.npz", {"thing_": object()})
    np.savez(tmp_path / "state.npz", thing_=np.array([{}]))
    with pytest.raises(ValueError, match="pickle"):
        storage.load(tmp_path / "state.npz", {})


class Before(NamedTuple):
    counts: np.ndarray
    weights: csr_array | None = None


class After(NamedTuple):
    counts: np.ndarray
    weights: csr_array | None = None
    added: float = 0.5


def test_a_class_can_gain_an_optional_field_after_it_was_saved(tmp_path):
    storage.save(tmp_path / "a.npz", {"state": Before(np.arange(2))})
    counts, *rest = storage.load(tmp_path / "a.npz", {"state": After})["state"]
    assert (counts.tolist(), rest) == ([0, 1], [None, 0.5])
