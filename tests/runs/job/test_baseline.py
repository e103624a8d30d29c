"""With `baseline`, a job also scores a plain model on its own held-out documents."""

import json
import re

import pytest

from tests.helpers import toy
from tests.helpers.jobs import compose, finished, jobs_in_this_process, run_here, xmtc
from xmtc.runs import identity
from xmtc.runs.console import print_scores
from xmtc.runs.job import stages

NO_TEST_SET = ["dataset.test=null", "dataset.test_fraction=0"]


@pytest.fixture
def trainings(monkeypatch):
    """Return a list that gets the class of each model that a job trains, and whether it refits."""
    noted, train = [], stages.train

    def noting(corpus, spec, settings, workspace):
        noted.append((spec.target.rpartition(".")[2], settings.refit))
        return train(corpus, spec, settings, workspace)

    monkeypatch.setattr(stages, "train", noting)
    return noted


@pytest.mark.parametrize(("split", "key"), [([], "metrics"), (NO_TEST_SET, "val_metrics")])
def test_the_baseline_scores_as_a_plain_job_of_its_own_would(toy_job, trainings, split, key):
    shared = [*toy_job, *split, "refit=true", "calibrate=true", "missing_labels=0.5", "seed=3"]
    own = ["model=knn", "tune.trials=2", "vocabulary.max_words=12", "baseline=label_tree"]
    result = finished(*shared, *own).result
    assert trainings[1:] == [("LabelTree", key == "metrics")]
    alone = finished(*shared, "model=label_tree").result
    assert result["baseline"] == {"model": "label_tree", "metrics": alone[key]}
    assert result[key] != alone[key]
    assert ("baseline" in result["seconds"], alone["baseline"]) == (True, None)


@pytest.mark.parametrize(
    ("change", "n_trained"), [("seed=1", 1), ("model.trees=1", 2), ("vocabulary.min_df=9", 2)]
)
def test_a_model_that_is_its_own_baseline_trains_once(toy_job, trainings, change, n_trained):
    job = [*toy_job, "model=label_tree", "baseline=label_tree", "calibrate=true", change]
    result = finished(*job).result
    assert len(trainings) == n_trained
    assert result["baseline"]["metrics"].keys() == result["metrics"].keys()


def test_the_last_table_compares_the_two_also_for_a_finished_run(toy_job, trainings):
    job = ["run", *toy_job, *NO_TEST_SET, "model=knn", "tune.trials=2", "baseline=popularity"]
    with jobs_in_this_process():
        first, again = xmtc(*job), xmtc(*job)
    assert len(trainings) == 2
    for printed in (first, again):
        last = printed.partition("on 60 held-out documents, the validation set\n")[2]
        assert last.split()[:4] == ["knn", "plain", "popularity", "difference"]
        own, plain, difference = map(float, re.search("P@1(.*)", last)[1].split())
        assert own > 90 > 50 > plain
        assert difference == pytest.approx(own - plain, abs=0.011)
        assert "These documents also guided tuning," in last


def test_only_documents_that_guided_training_are_said_to(toy_job, capsys):
    result = finished(*toy_job, "model=knn", "baseline=popularity").result
    stopped = result | {"training": {"members": {"network": {"best_epoch": 2}}}}
    print_scores("run", stopped)
    assert "guided" not in (printed := capsys.readouterr().out)
    assert f"on {result['data']['test']} held-out documents, the test set" in printed
    print_scores("run", stopped | {"metrics": {}})
    assert "also guided early stopping," in capsys.readouterr().out


def test_a_baseline_that_cannot_train_costs_only_a_warning(write, tmp_path):
    records = [{"text": f"word{n}", "labels": ["a"]} for n in range(20)]
    train = toy.write_jsonl(write("unique.jsonl", ""), records)
    job = ["dataset=custom", f"dataset.train={train}", f"out={tmp_path}", "threads=1"]
    result = finished(*job, "model=knn", "vocabulary.min_df=1", "baseline=knn").result
    assert result["baseline"] is None
    assert result["warnings"][-1].startswith("the baseline knn is left out: ")


def test_without_held_out_documents_no_baseline_is_trained(toy_job, trainings):
    job = [*toy_job, *NO_TEST_SET, "val_fraction=0", "model=knn", "baseline=popularity"]
    assert (finished(*job).result["baseline"], len(trainings)) == (None, 1)


@pytest.mark.parametrize(
    ("name", "reason"), [("label_tre", "label_tree"), ("xmlcnn", "must be a CPU method")]
)
def test_an_unfit_baseline_is_refused_before_training(toy_job, trainings, name, reason):
    result = run_here(*toy_job, "model=knn", f"baseline={name}").result
    assert (reason in result["reason"], trainings) == (True, [])


def test_a_baseline_makes_another_run_that_shares_the_trials(toy_job):
    job = [*toy_job, "model=knn", "tune.trials=2"]
    configs = compose(*job), compose(*job, "baseline=label_tree")
    assert len({identity.run_name(config, True) for config in configs}) == 2
    assert len({identity.trials_folder(config) for config in configs}) == 1


def test_a_changed_score_of_the_baseline_counts_as_damage(toy_job):
    folder = finished(*toy_job, "model=knn", "baseline=popularity")
    result = folder.result
    assert folder.is_intact
    result["baseline"]["metrics"]["P@1"] = 1.0
    folder.result_file.write_text(json.dumps(result))
    assert not folder.is_intact
