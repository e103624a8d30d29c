import json

import numpy as np
import pytest
from scipy.sparse import csr_array, save_npz

from tests.helpers import toy
from tests.helpers.jobs import compose, finished, run_here
from xmtc.data.cooccurrence import Cooccurrence
from xmtc.data.hidden_labels import hide_labels
from xmtc.errors import InputError
from xmtc.runs.console import print_scores
from xmtc.runs.identity import run_name


@pytest.fixture
def corpus(toy_job):
    return compose(*toy_job).load_corpus()


def scores(folder):
    return np.load(folder.path / "predictions.npz")["scores"]


def test_a_seeded_share_of_the_training_set_is_hidden_and_nothing_else(corpus):
    hidden = hide_labels(corpus, 0.8, [1, 0])
    for whole, part in [(corpus.train, hidden.train), (corpus.val, hidden.val)]:
        assert part.labels.nnz == whole.labels.nnz - round(0.8 * whole.labels.nnz)
        assert (whole.labels - part.labels).min() == 0
        assert len(part) == len(whole)
    assert hidden.test is corpus.test
    assert (hide_labels(corpus, 0.8, [1, 0]).train.labels != hidden.train.labels).nnz == 0
    assert (hide_labels(corpus, 0.8, [1, 1]).train.labels != hidden.train.labels).nnz > 0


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
    own, complete = finished(*job), finished(*job, "cooccurrence=complete")
    assert own.read_result()["outside_knowledge"] is None
    assert not np.allclose(scores(own), scores(complete))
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


def test_a_matrix_has_numbered_labels_under_their_numbers(write, tmp_path):
    data = write("data.txt", "3,10 1:1\n10 2:1\n" * 9)
    corpus = compose(
        "dataset=custom", f"dataset.train={data}", f"dataset.test={data}"
    ).load_corpus()
    save_npz(tmp_path / "c.npz", csr_array(np.arange(144).reshape(12, 12)))
    assert Cooccurrence(tmp_path / "c.npz").counts(corpus)[0].toarray().tolist() == [
        [39, 46],
        [123, 130],
    ]
    save_npz(tmp_path / "c.npz", csr_array(np.eye(2)))
    with pytest.raises(InputError, match="is 2 x 2; the labels need a matrix of 11 x 11"):
        Cooccurrence(tmp_path / "c.npz").counts(corpus)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tea\trice\t1\ntea rice 2", "line 2: write label<TAB>label<TAB>count"),
        ("tea\trice\t-1", "line 1: write"),
        ("tea\trice\tnan", "line 1: write"),
        ("a\tb\t1", "has no count for any of the data's labels"),
    ],
)
def test_a_bad_file_is_named(corpus, write, content, message):
    with pytest.raises(InputError, match=message):
        Cooccurrence(write("pairs.tsv", content)).counts(corpus)


@pytest.mark.parametrize("setting", ["missing_labels=1", "model.dim=0"])
def test_a_bad_setting_is_named(toy_job, setting):
    reason = run_here(*toy_job, "model=sleec", setting).read_result()["reason"]
    assert reason.startswith(f"{setting.partition('=')[0]} must be")
