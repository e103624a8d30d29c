import json

import numpy as np
import pytest

from tests.helpers import toy
from tests.helpers.jobs import compose, finished, run_here
from xmtc.runs.console import print_scores
from xmtc.runs.identity import run_name


@pytest.fixture
def corpus(toy_job):
    return compose(*toy_job).load_corpus()


def scores(folder):
    return np.load(folder.path / "predictions.npz")["scores"]


def test_cpu_models_and_networks_train_on_what_is_left(toy_job):
    jobs = [["model=ridge"], ["model=xmlcnn", *toy.SMALL_NETWORK]]
    whole = finished(*toy_job, "model=ridge").read_result()
    for result in (finished(*toy_job, *job, "missing_labels=0.5").read_result() for job in jobs):
        assert result["data"]["train_pairs"] == pytest.approx(
            whole["data"]["train_pairs"] / 2, abs=1
        )
        assert (result["data"]["test"], result["outside_knowledge"]) == (61, None)
        assert result["metrics"]["P@1"] > 0.6


@pytest.mark.parametrize("model", ["exmlds3", "leml_imc"])
def test_outside_knowledge_is_used_and_marked(toy_job, corpus, write, capsys, model):
    job = [*toy_job, f"model={model}", "missing_labels=0.8"]
    plain, complete = finished(*job), finished(*job, "cooccurrence=complete")
    assert plain.read_result()["outside_knowledge"] is None
    assert not np.allclose(scores(plain), scores(complete))
    print_scores("run", complete.read_result())
    assert "outside knowledge (label co-occurrence from the complete" in capsys.readouterr().out

    counts, names = (corpus.train.labels.T @ corpus.train.labels).tocoo(), corpus.label_names
    lines = [
        f"{names[a]}\t{names[b]}\t{n}"
        for a, b, n in zip(*counts.coords, counts.data, strict=True)
        if a <= b
    ]
    path = write("pairs (1).tsv", "\n".join(["first\tsecond\tcount", *lines, "tea\tcoffee\t3"]))
    from_file = finished(*job, f"cooccurrence={path}")
    np.testing.assert_allclose(scores(from_file), scores(complete), atol=1e-5)
    assert from_file.read_result()["outside_knowledge"].endswith("pairs (1).tsv")
    assert "training set lacks, left out: 1" in json.dumps(from_file.read_result()["warnings"])


def test_a_model_that_cannot_use_it_is_the_same_run(toy_job):
    plain, told = (
        compose(*toy_job, "model=sleec", f"cooccurrence={c}") for c in ("train", "complete")
    )
    assert run_name(plain, has_input=True) == run_name(told, has_input=True)


@pytest.mark.parametrize("setting", ["missing_labels=1", "model.dim=0"])
def test_a_bad_setting_is_named(toy_job, setting):
    reason = run_here(*toy_job, "model=sleec", setting).read_result()["reason"]
    assert reason.startswith(f"{setting.partition('=')[0]} must be")
