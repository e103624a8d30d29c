"""These tests train label-wise attention in its variants, and with a shortlist."""

import numpy as np
import pytest
import torch

import xmtc
from tests.helpers import ROOT, toy
from tests.helpers.jobs import finished, run_here
from xmtc import Tagger
from xmtc.deep import Attention, Sizes, attention
from xmtc.layers.label_attention import LabelAttention


@pytest.fixture
def job(toy_job):
    return ["model=attention", *toy_job, *toy.SMALL_NETWORK]


def documented_variants():
    """Return the overrides of each published network, from the table in the docs."""
    lines = (ROOT / "docs/networks.md").read_text(encoding="utf-8").splitlines()
    cells = (line.split("|")[1:3] for line in lines if "`model.states=" in line)
    return {name.split()[0]: settings.strip(" `").split() for name, settings in cells}


@pytest.mark.parametrize("name", ["CAML", "LAAT", "AttentionXML"])
def test_each_published_network_learns(job, name):
    small = [*toy.SMALL_NETWORK, "model.units=16", "model.batch_size=8", "trainer.max_epochs=12"]
    plain = ["model.opening=null", "model.word_dropout=0", "model.unknown_words=keep"]
    folder = finished(*job, *plain, *documented_variants()[name], *small)
    assert folder.read_result()["metrics"]["P@1"] > 0.85
    head = Tagger.load(folder.path).method.network.output
    has_keys, is_shared = not isinstance(head.keys, torch.nn.Identity), head.shared is not None
    assert (has_keys, is_shared) == (name == "LAAT", name == "AttentionXML")


def test_only_a_shortlist_is_scored_and_training_always_has_the_true_labels(job, monkeypatch):
    loss, steps = LabelAttention.loss, []

    def noting(head, text, target, documents):
        rows, labels = target.indices()
        steps.append(
            (text.shortlist.shape[1], bool((labels == text.shortlist[rows].T).any(0).all()))
        )
        return loss(head, text, target, documents)

    monkeypatch.setattr(LabelAttention, "loss", noting)
    overrides = [*job, "model.shortlist=3", "model.label_rows=true", "refit=true"]
    folder = finished(*overrides)
    result = folder.read_result()
    assert set(steps) == {(3, True)}
    assert (result["training"]["loss"], result["metrics"]["P@1"] > 0.9) == ("shortlist", True)

    tagger = Tagger.load(folder.path)
    test = tagger.featuriser.encode([record["text"] for record in toy.records(61, seed=1)])
    with np.load(folder.path / "predictions.npz") as saved:
        np.testing.assert_array_equal(tagger.rank(test, 5).labels, saved["labels"][:, :5])
    proposed, ranked = tagger.method.tree.rank(test.features, 3), tagger.method.rank(test, 5)
    np.testing.assert_array_equal(np.sort(ranked.labels[:, :3]), np.sort(proposed.labels))


def test_a_refit_with_more_labels_and_its_saved_model_keep_the_choice_of_auto(
    job, write, monkeypatch
):
    monkeypatch.setattr(attention, "_FEW_LABELS", len(toy.TOPICS))
    val = write("val.jsonl", '{"text": "topic1word0 filler2", "labels": ["another"]}')
    folder = finished(*job, f"dataset.val={val}", "refit=true", "trainer.max_epochs=1")
    method = Tagger.load(folder.path).method
    assert (method.sizes.n_labels, method.network.shortlist) == (len(toy.TOPICS) + 1, None)


def test_a_subclass_without_a_config_keeps_that_choice_too(monkeypatch):
    class Mine(Attention):
        pass

    monkeypatch.setattr(attention, "_FEW_LABELS", len(toy.TOPICS))
    val = [{"text": "topic1word0 filler2", "labels": ["another"]}]
    corpus = xmtc.load_corpus(toy.records(60, seed=0), val=val, test_fraction=0, verbose=False)
    tagger = xmtc.fit(corpus, Mine, refit=True, trainer={"max_epochs": 1}, threads=1, verbose=False)
    assert tagger.method.network.shortlist is None


def test_the_lstm_trains_in_mixed_precision_on_any_cpu(job):
    lstm = ["model.states=bilstm", "model.units=16", "trainer.precision=bf16-mixed"]
    assert finished(*job, *lstm).read_result()["metrics"]["P@1"] > 0.85


def test_a_ranking_that_is_longer_than_the_shortlist_goes_on_with_the_trees_labels(job):
    folder = finished(*job, "model.shortlist=2", "trainer.max_epochs=1")
    with np.load(folder.path / "predictions.npz") as saved:
        labels, scores = saved["labels"][:, :5], saved["scores"][:, :5]
    assert all(len(set(row)) == 5 and -1 not in row for row in labels.tolist())
    assert (np.diff(scores) <= 0).all()


def test_with_many_labels_a_batchs_memory_no_longer_grows_with_them():
    with torch.device("meta"):
        few, many, most = (Attention(Sizes(99, 16, n)) for n in (2000, 2001, 10**6))
    assert (few.shortlist, many.shortlist) == (None, 64)
    assert many.activation_bytes(500) == most.activation_bytes(500) < few.activation_bytes(500)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model.states=gru", "model.states must be one of"),
        ("model.shared_layers=256", "write model.shared_layers as a list"),
        ("model.shortlist=0", "model.shortlist must be"),
        ("model.sampled_labels=9", "cannot take model.sampled_labels"),
    ],
)
def test_an_invalid_setting_is_named(job, setting, message):
    assert message in run_here(*job, setting).read_result()["reason"]
