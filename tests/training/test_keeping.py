"""A run keeps more labels than it scores, and a report scores them at other cut-offs."""

from dataclasses import dataclass

import numpy as np
import pytest

from tests.helpers import toy
from tests.helpers.jobs import run_here, xmtc
from tests.helpers.studies import run_of
from xmtc import XmtcError, fit, load_corpus
from xmtc.analysis import Study, load_runs
from xmtc.training.evaluation import evaluate
from xmtc.training.settings import MetricSettings
from xmtc_baselines import Estimator, Ranking

N_LABELS = 150
MEMBERS = "model.members={tree:{model:label_tree,leaf_size:20},knn:{model:knn}}"
MODELS = {
    "label_tree": ["model=label_tree", "model.leaf_size=20", "model.power=2"],
    "ensemble": ["model=ensemble", "~model.members", f"+{MEMBERS}", "model.shortlist=12"],
    "knn": ["model=knn"],
}


@pytest.fixture(scope="module")
def records():
    """Return noisy records with more labels than a run keeps."""
    rng = np.random.default_rng(0)

    def record(labels):
        words = [*(labels + rng.integers(-1, 2, len(labels))), *rng.integers(N_LABELS, size=4)]
        return {"text": " ".join(f"w{n}" for n in words), "labels": [f"l{n}" for n in labels]}

    return [record(rng.choice(N_LABELS, 4, replace=False)) for _ in range(900)]


@pytest.fixture(scope="module")
def job(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    train = toy.write_jsonl(folder / "train.jsonl", records)
    return ["dataset=custom", f"dataset.train={train}", "threads=1", f"out={folder}"]


@pytest.mark.parametrize("model", MODELS)
def test_a_stored_ranking_scores_as_a_job_with_that_cut_off_does(job, model):
    plain = run_of(*job, *MODELS[model])
    other = run_of(*job, *MODELS[model], "metrics.k=[10]", "keep_top=0")
    assert (plain.kept, other.kept) == (100, 10)
    assert "R@10" not in plain.result["metrics"]
    expected = {name: score for name, score in other.result["metrics"].items() if "@" in name}
    frame = Study([plain], metrics=list(expected)).frame()
    assert dict(zip(frame["metric"], frame["mean"], strict=True)) == expected
    for row in plain.predictions:
        assert len(set(row[row >= 0])) == (row >= 0).sum() > 50


@dataclass(kw_only=True)
class Fickle(Estimator):
    """Its order depends on k, and it cannot give more labels than there are."""

    def _fit(self, X, Y, report):
        pass

    def _rank(self, X, k):
        labels = np.random.default_rng(k).choice(self.n_labels_, k, replace=False)
        rows = np.tile(labels, (X.shape[0], 1)).astype(np.int32)
        return Ranking(rows, np.tile(np.arange(k, 0, -1, dtype=np.float32), (len(rows), 1)))


@pytest.mark.parametrize("keep", [40, 200])
def test_keeping_more_changes_no_score_even_if_the_order_depends_on_k(records, keep):
    corpus = load_corpus(records, verbose=False)
    tagger = fit(corpus, Fickle, verbose=False)
    few, many = (evaluate(tagger, corpus, MetricSettings(), each) for each in (0, keep))
    assert few.metrics == many.metrics
    np.testing.assert_equal(few.ranking, many.ranking.top(5))
    labels, scores = many.ranking
    assert len(set(labels[0]) - {-1}) == min(keep, N_LABELS)
    assert (scores[:, 1:] <= scores[:, :-1]).all()


def test_a_report_says_which_runs_kept_too_few(job, caplog):
    runs = [run_of(*job, "model=popularity", "keep_top=7"), run_of(*job, "model=knn")]
    runs.append(run_of(*job, "model=knn", "seed=1", "keep_top=0"))
    for table in Study(runs, metrics=["P@1", "R@10"]).tables("main", "scores").values():
        assert [row[2].text == "-" for row in table.rows] == [True, False]
        for text in (" ".join(table.notes), caplog.text):
            assert "The runs of Popularity kept only the top 7 labels, too few for R@10" in text
            assert "1 of the 2 runs of kNN kept only the top 5 labels" in text
    with pytest.raises(XmtcError, match=r"no metric Recal@10.* any cut-off"):
        Study(runs, metrics=["Recal@10"])


def test_of_two_repeats_the_one_that_kept_more_counts(job):
    runs = [
        run_of(*job, "model=knn"),
        run_of(*job, "model=knn", "keep_top=0", "metrics.k=[1,2,3,5]"),
    ]
    assert Study(runs, metrics=["R@10"]).frame()["runs"].tolist() == [1]


def test_another_tool_keeps_as_many_labels_as_it_gave(job, write, tmp_path):
    line = " ".join(f"l{n}" for n in range(12))
    xmtc("score", "Tool", write("tags", f"{line}\n" * 180), *job, f"out={tmp_path / 'out'}")
    [run] = load_runs(tmp_path / "out")
    assert (run.kept, run.result["command"].split()[:3]) == (12, ["xmtc", "score", "Tool"])
    assert Study([run], metrics=["R@12", "R@13"]).frame()["metric"].tolist() == ["R@12"]


def test_more_than_fits_in_memory_is_refused_before_training(job):
    result = run_here(*job, "model=knn", "keep_top=10000000000").result
    assert ("lower keep_top" in result["reason"], "train" in result["seconds"]) == (True, False)
