"""Pretrained encoders: as features, fine-tuned, and in an ensemble."""

import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

import xmtc
from tests.helpers import toy
from tests.helpers.encoder import write_encoder
from tests.helpers.jobs import compose, finished, predict, results, run_here, run_py
from xmtc.data.texts import Texts
from xmtc.encoders import files as pretrained
from xmtc.encoders.files import Pretrained
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.errors import InputError
from xmtc.methods.estimator import EstimatorMethod
from xmtc.runs.identity import run_name

TEXTS = ["topic1word0 filler3", "", "topic2word1 " * 300, "unheard of"]


@pytest.mark.parametrize("pooling", ["mean", "first"])
def test_vectors_are_those_of_the_plain_model_on_one_text_at_a_time(tiny_encoder, pooling):
    model, tokenizer = (kind.from_pretrained(tiny_encoder) for kind in (AutoModel, AutoTokenizer))
    vectors = SentenceEncoder(tiny_encoder, 20, "filler1 ", pooling).vectors(Texts.of(TEXTS))
    for text, vector in zip(TEXTS, vectors, strict=True):
        ids = tokenizer(f"filler1 {text}", truncation=True, max_length=20)["input_ids"]
        states = model(torch.tensor([ids])).last_hidden_state[0].detach().numpy()
        expected = states.mean(axis=0) if pooling == "mean" else states[0]
        np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), atol=1e-5)


def test_a_dataset_is_encoded_once_for_all_models_and_splits(toy_job, tmp_path, monkeypatch):
    counts, encode = [], SentenceEncoder._encode

    def counting(self, texts, vectors):
        counts.append(len(texts))
        return encode(self, texts, vectors)

    monkeypatch.setattr(SentenceEncoder, "_encode", counting)
    for job in [
        "model=knn features=encoder",
        "model=label_tree features=both dataset.split=2 refit=true",
    ]:
        result = finished(*toy_job, f"cache_dir={tmp_path}", *job.split()).read_result()
        assert result["metrics"]["P@1"] > 0.8
    assert counts == [301]


@pytest.mark.parametrize(
    "job", ["model=ridge features=both", "model=ensemble", "model=transformer"]
)
def test_a_saved_model_holds_its_encoder(toy_job, tiny_encoder, toy_files, tmp_path, job):
    own = shutil.copytree(tiny_encoder, tmp_path / "own encoder")
    run = finished(*toy_job, *job.split(), f"encoder.name={own}", "trainer.max_epochs=1")
    shutil.rmtree(own)
    scores = [line["scores"] for line in predict(run.path, toy_files / "test.jsonl")]
    np.testing.assert_allclose(scores, np.load(run.predictions)["scores"], atol=1e-4)


def test_a_run_goes_by_the_encoders_content(toy_job, tiny_encoder, tmp_path):
    def name(*overrides):
        return run_name(compose(*toy_job, "model=knn", *overrides), has_input=True)

    copy, other = (
        shutil.copytree(tiny_encoder, tmp_path / "a"),
        write_encoder(tmp_path / "b", seed=1),
    )
    assert name("features=both") == name("features=both", f"encoder.name={copy}")
    assert name("features=both") != name("features=both", f"encoder.name={other}")
    assert name() == name(f"encoder.name={other}")


def test_what_cannot_work_says_why(toy_job, tmp_path, monkeypatch):
    assert run_here(*toy_job, "features=both").read_result()["status"] == "skipped"
    with pytest.raises(InputError, match=r"holds no config\.json"):
        _ = Pretrained(str(tmp_path)).folder
    with pytest.raises(InputError, match="no such folder"):
        _ = Pretrained("./absent/folder/here").folder
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(xmtc.XmtcError, match=r"pip install -e '\.\[encoder\]'"):
        _ = Pretrained().folder


def test_the_transformer_trains_on_two_processes_in_mixed_precision_and_refits(
    toy_job, tmp_path, monkeypatch
):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    trainer = ["trainer.accelerator=cpu", "trainer.devices=2", "trainer.precision=bf16-mixed"]
    done = run_py(*toy_job, "model=transformer", *toy.SHORT_TRAINING, *trainer, "refit=true")
    assert done.returncode == 0, done.stderr
    [result] = results(tmp_path / "out")
    assert (result["world_size"], result["metrics"]["P@1"] > 0.8) == (2, True)


def test_an_ensemble_takes_networks_and_needs_no_encoder(toy_job, toy_files):
    members = ["model.members.neighbours=null", "model.members.tree.features=tfidf"]
    members += ["+model.members.net={model:fasttext,batch_size:16}"]
    job = [*toy_job, "model=ensemble", *members, "trainer.max_epochs=2"]
    assert compose(*job).uses == compose(*job, "model.uses=[trainer]").uses == {"trainer"}
    run = finished(*job, "val_fraction=0")
    assert run.result["training"]["members"]["net"]["epochs"] == 2
    assert run.read_result()["metrics"]["P@1"] > 0.9
    assert not (run.model / "encoder").exists()
    assert len(predict(run.path, toy_files / "test.jsonl")) == 61


def test_the_fusion_learns_to_ignore_a_useless_member_and_to_read_label_names(write):
    names = [f"name{n}" for n in range(150)]
    records = [
        {"text": f"about {name} number{n}", "labels": [name]} for n, name in enumerate(names * 4)
    ]
    corpus = xmtc.load_corpus(records)

    def precision(label_names):
        settings = {"members": {"floor": {"model": "popularity"}}, "label_names": label_names}
        return xmtc.evaluate(xmtc.fit(corpus, "ensemble", settings), corpus)["P@1"]

    assert precision(True) > 0.5 > 0.1 > precision(False)


def test_the_ensembles_validation_score_is_not_that_of_its_own_fit(toy_job, write):
    random = np.random.default_rng(0)
    noise = [r | {"labels": [str(random.integers(20))]} for r in toy.records(200, seed=0)]
    train = toy.write_jsonl(write("noise", ""), noise)
    run = finished(*toy_job, f"dataset.train={train}", "model=ensemble", "model.penalty=0.001")
    assert run.read_result()["val_metrics"]["P@1"] < 0.2


def test_the_ensembles_own_validation_set_shares_no_text_with_training(monkeypatch):
    parts, fit = [], EstimatorMethod.fit

    def noting(self, task):
        parts.extend(set(documents.texts) for documents in (task.train, task.val))
        return fit(self, task)

    monkeypatch.setattr(EstimatorMethod, "fit", noting)
    corpus = xmtc.load_corpus([*toy.records(60, seed=0)] * 3, val_fraction=0, test_fraction=0)
    xmtc.fit(corpus, "ensemble", {"members": {"near": {"model": "knn"}}})
    train, val = parts
    assert (len(train), len(val), train & val) == (45, 15, set())


def test_an_ensemble_is_tuned_without_a_dropped_member(toy_job):
    run = finished(*toy_job, "model=ensemble", "model.members.tree=null", "tune.trials=2")
    assert all("score" in trial for trial in run.read_result()["tuning"]["trials"])


def test_minilm_knows_words_that_training_never_saw():
    try:
        _ = Pretrained().folder
    except InputError as error:
        pytest.skip(f"needs the Hugging Face hub: {error}")
    texts = {
        "animals": ["the dog barks", "the cat sleeps"],
        "food": ["the bread bakes", "the soup boils"],
    }
    records = [{"text": text, "labels": [label]} for label, own in texts.items() for text in own]
    corpus = xmtc.load_corpus(records, val_fraction=0, test_fraction=0)
    found = xmtc.fit(corpus, "knn", features="encoder").predict(["puppies", "pizza"], top_k=1)
    assert [line["labels"] for line in found] == [["animals"], ["food"]]
