"""These tests cover the threshold and the calibration that validation chooses."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score

from tests.helpers.jobs import finished, run_here
from xmtc import Tagger, XmtcError
from xmtc.metrics.f1 import f1_scores
from xmtc.tagging.threshold import Decision
from xmtc_baselines import Ranking


@pytest.fixture
def overconfident():
    """Return a ranking in which the score s is right with a chance of s squared."""
    random = np.random.default_rng(0)
    scores = -np.sort(-random.random((3000, 6), np.float32))
    labels = np.argsort(random.random((3000, 9)))[:, :6].astype(np.int32)
    truth = np.zeros((3000, 9), np.float32)
    np.put_along_axis(truth, labels, random.random(scores.shape) < scores**2, axis=1)
    return Ranking(labels, scores), csr_array(truth)


def test_calibration_finds_the_true_chances_and_keeps_the_order(overconfident):
    ranking, truth = overconfident
    scores = Decision.fit(ranking, truth, calibrate=True).calibrate(ranking).scores
    assert np.abs(scores - ranking.scores**2).mean() < 0.02
    assert (np.diff(scores) <= 0).all()


def test_the_threshold_is_the_best_and_f1_is_scikit_learns(overconfident):
    ranking, truth = overconfident
    threshold = Decision.fit(ranking, truth, calibrate=False).threshold
    scores, chosen = f1_scores(ranking, truth, threshold), np.zeros(truth.shape)
    np.put_along_axis(chosen, ranking.labels, ranking.scores >= threshold, axis=1)
    for kind in ("Micro", "Macro"):
        expected = f1_score(truth.toarray(), chosen, average=kind.lower())
        assert scores[f"{kind}F1"] == pytest.approx(expected)
    others = (f1_scores(ranking, truth, other)["MicroF1"] for other in np.linspace(0, 1, 50))
    assert scores["MicroF1"] >= max(others)


def test_without_validation_there_is_no_calibration_and_no_threshold(toy_job):
    job = [*toy_job, "model=knn", "val_fraction=0"]
    assert "needs a validation set" in run_here(*job, "calibrate=true").read_result()["reason"]
    with pytest.raises(XmtcError, match="no validation set"):
        Tagger.load(finished(*job).path).predict(["tea"], threshold="auto")
