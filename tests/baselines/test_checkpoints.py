"""These tests check when the parts of a fit are written, and which fit may take them up."""

import os

import numpy as np
import pytest

from tests.baselines.problems import topics
from xmtc_baselines import LEML, ExMLDS3, FastXML, PDSparse, checkpoints
from xmtc_baselines.checkpoints import Checkpoints

X, Y = topics(200, seed=0)


def test_a_series_waits_for_one_interval_and_a_state_for_each(tmp_path, monkeypatch):
    now = [0]
    monkeypatch.setattr(checkpoints, "perf_counter", lambda: now[0])

    def saved():
        return list(Checkpoints(tmp_path).series("part", int, lambda first: []))

    fit = Checkpoints(tmp_path, interval=100)
    seen = []
    for _ in fit.series("part", int, lambda first: range(first, 5)):
        seen.append(len(saved()))
        now[0] += 40
    assert seen == [0, 0, 0, 4, 5]
    assert saved() == [0, 1, 2, 3, 4]
    assert Checkpoints(tmp_path).earlier_seconds == 160

    states = []
    fit.load("state", int)
    for state in range(1, 6):
        fit.keep("state", state)
        states.append(Checkpoints(tmp_path).load("state", int))
        now[0] += 40
    assert states == [None, None, 3, 3, 3]
    fit.finish()
    assert Checkpoints(tmp_path).load("state", int) == 5


def test_a_damaged_part_is_made_again(tmp_path, caplog):
    model = FastXML(trees=3).keep_checkpoints(tmp_path, 0)
    scores = model.fit(X, Y).rank(X).scores
    for number, size in [(1, 100), (0, 0)]:
        [path] = tmp_path.rglob(f"tree-1-{number}.ckpt")
        os.truncate(path, size)
        np.testing.assert_array_equal(model.fit(X, Y).rank(X).scores, scores)
        assert f"{path} is damaged" in caplog.text


@pytest.mark.parametrize("base", [FastXML, LEML])
def test_a_subclass_can_fit_twice(base, tmp_path):
    class Pilot(base):
        def _fit(self, X, Y, report):
            super()._fit(X[:50], Y[:50], report)
            super()._fit(X, Y, report)

    for _ in range(2):
        ours = Pilot().keep_checkpoints(tmp_path, 0).fit(X, Y)
        np.testing.assert_array_equal(ours.rank(X).scores, base().fit(X, Y).rank(X).scores)


def test_a_short_fit_writes_nothing(tmp_path):
    FastXML(trees=2).keep_checkpoints(tmp_path / "kept", seconds=1e6).fit(X, Y)
    assert not (tmp_path / "kept").exists()


def test_other_settings_or_data_do_not_take_up_a_fits_parts(tmp_path):
    def scores(model, *data, **known):
        plain = model.fit(*data, **known).rank(X).scores
        kept = model.keep_checkpoints(tmp_path, 0).fit(*data, **known).rank(X).scores
        np.testing.assert_array_equal(kept, plain)

    scores(FastXML(trees=2), X, Y)
    scores(FastXML(trees=2, seed=1), X, Y)
    scores(FastXML(trees=2), X * 2, Y)
    scores(ExMLDS3(dim=8), X, Y)
    scores(ExMLDS3(dim=8), X, Y, cooccurrence=np.ones((24, 24)))
    assert len(list(tmp_path.iterdir())) == 5


def test_pdsparse_remembers_its_best_epoch_and_its_patience(tmp_path):
    def fit(scores, folder):
        steps = []

        def validate(step):
            if step.rank:
                step.score = scores[step.done - 1]  # An IndexError interrupts the fit.
            steps.append(step.score)

        model = PDSparse(patience=2, tolerance=0).keep_checkpoints(tmp_path / folder, 0)
        return model.fit(X, Y, [validate]).rank(X).scores, steps

    scores = [0.1, 0.5, 0.2, 0.3, 0.9]
    with pytest.raises(IndexError):
        fit(scores[:3], "broken")
    (resumed, steps), (unbroken, _) = fit([0, 0, 0, *scores[3:]], "broken"), fit(scores, "whole")
    assert steps == scores[:4]
    np.testing.assert_array_equal(resumed, unbroken)
