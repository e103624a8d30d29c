"""These tests cover the threshold and the calibration that validation chooses."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score

from tests.helpers.jobs import compose, finished, run_here
from xmtc import Tagger, XmtcError
from xmtc.metrics.f1 import f1_scores, hits
from xmtc.tagging.threshold import Decision, cross_fitted_f1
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


@pytest.mark.parametrize("calibrate", [False, True])
def test_cross_fitted_f1_is_what_new_documents_get(overconfident, calibrate):
    """On ten documents, the F1 at their own best threshold flatters. The cross-fitted does not."""
    ranking, truth = overconfident
    own, crossed, fresh = [], [], []
    for rows in np.arange(1000).reshape(-1, 10):
        few = Ranking(ranking.labels[rows], ranking.scores[rows])
        decision = Decision.fit(few, truth[rows], calibrate)
        own.append(f1_scores(decision.calibrate(few), truth[rows], decision.threshold)["MicroF1"])
        fresh.append(f1_scores(decision.calibrate(ranking), truth, decision.threshold)["MicroF1"])
        crossed.append(cross_fitted_f1(few, truth[rows], calibrate)["MicroF1"])
    assert np.mean(own) > np.mean(fresh) + 0.02
    assert np.mean(crossed) < np.mean(fresh) + 0.005
    assert np.mean(crossed) > np.mean(fresh) - 0.03


def test_no_document_is_cut_by_a_threshold_that_it_chose():
    ranking = Ranking(np.array([[0, 1], [0, 1]]), np.array([[0.9, 0.7], [0.4, 0.2]], np.float32))
    truth = csr_array([[1, 0], [1, 0]])
    # The second chooses 0.3, so the first gets both labels. The first's 0.8 gives the second none.
    assert cross_fitted_f1(ranking, truth, False) == {"MicroF1": 0.5, "MacroF1": 1 / 3}
    assert cross_fitted_f1(Ranking(*(part[:1] for part in ranking)), truth[:1], False) == {}


def test_a_job_cross_fits_its_validation_f1_and_saves_the_threshold_of_all(toy_job):
    job = [*toy_job, "model=knn", "vocabulary.max_words=20", "val_fraction=0.1"]
    folder, val = finished(*job), compose(*job).load_corpus().val
    tagger = Tagger.load(folder.path)
    ranking = tagger.rank(val, tagger.decision.depth)
    assert tagger.decision.threshold == Decision.fit(ranking, val.labels, False).threshold
    crossed = cross_fitted_f1(ranking, val.labels, False)
    assert crossed.items() <= folder.result["val_metrics"].items()
    assert crossed != f1_scores(ranking, val.labels, tagger.decision.threshold)


def test_without_validation_there_is_no_calibration_and_no_threshold(toy_job):
    job = [*toy_job, "model=knn", "val_fraction=0"]
    assert "needs a validation set" in run_here(*job, "calibrate=true").read_result()["reason"]
    with pytest.raises(XmtcError, match="no validation set"):
        Tagger.load(finished(*job).path).predict(["tea"], threshold="auto")


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("wanted", [0.5, 0.8, 0.95])
def test_a_cut_is_the_lowest_threshold_with_its_precision(overconfident, calibrate, wanted):
    ranking, truth = overconfident
    decision = Decision.fit(ranking, truth, calibrate).with_cuts(ranking, truth)
    scores, is_true = decision.calibrate(ranking).scores, hits(ranking.labels, truth)
    threshold, precision, recall = decision.cut_at(wanted)
    assert precision == pytest.approx(is_true[scores >= threshold].mean())
    assert recall == pytest.approx(is_true[scores >= threshold].sum() / truth.nnz)
    assert precision >= wanted
    lower = np.unique(scores[scores < threshold])[-300:]
    assert all(is_true[scores >= other].mean() < wanted for other in lower)


def test_a_precision_that_only_a_few_lucky_labels_had_is_refused():
    scores = np.linspace(1, 0, 100, dtype=np.float32)[:, None]
    is_true = (np.arange(100) < 3) | (np.arange(100) % 2 == 0)
    decision = Decision(1).with_cuts(
        Ranking(np.zeros((100, 1), int), scores), csr_array(is_true[:, None])
    )
    with pytest.raises(XmtcError, match=r"precision of 0.9 on validation; the highest was 0.571"):
        decision.cut_at(0.9)
