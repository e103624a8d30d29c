"""These tests hold the estimate of a GPU's memory to the peak that its tensors reach."""

import gc

import numpy as np
import pytest
import torch
from pytorch_lightning import Trainer

import xmtc
from xmtc.deep import LabelOutput, network
from xmtc.deep.adapter import NetworkMethod
from xmtc.errors import Skipped
from xmtc.layers import blockwise, distributed

GIB = 2**30
CNN = {"filters": 64, "hidden": 8, "word_dropout": 0}


def documents(n, length, labels=lambda number: [f"label{number % 4}"]):
    words = np.random.default_rng(0).integers(20, size=(n, length))
    return [
        {"text": " ".join(f"w{word}" for word in text), "labels": labels(number)}
        for number, text in enumerate(words)
    ]


def corpus_of(train, val=None):
    return xmtc.load_corpus(train, val=val or documents(2, 5), test_fraction=0, verbose=False)


def fit(corpus, model, settings, **trainer):
    """Train for two steps, and return the method with the most that its tensors held at once."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    settings = {"batch_size": 16, "max_tokens": None} | settings
    options = {"trainer": {"max_steps": 2} | trainer, "threads": 1, "verbose": False}
    method = xmtc.fit(corpus, model, settings, **options).method
    return method, torch.cuda.max_memory_allocated() - before


@pytest.fixture
def no_allowance(monkeypatch):
    """Take the fixed allowance out of the estimate, since it would hide these small tensors."""
    monkeypatch.setattr(network, "_ACTIVATIONS", 0)


@pytest.mark.usefixtures("gpu", "no_allowance")
@pytest.mark.parametrize("part", ["train", "val"])
@pytest.mark.parametrize(("model", "settings"), [("xmlcnn", CNN), ("bowcnn", {"word_dropout": 0})])
def test_a_very_long_document_pads_no_other_and_is_counted(model, settings, part):
    parts = {"train": documents(31, 10), "val": documents(63, 10)}
    parts[part] += documents(1, 5000)
    method, peak = fit(corpus_of(**parts), model, settings)
    assert peak < 2 * 5000 * method.network.token_bytes()
    assert 0.9 * peak < method.gpu_bytes < 1.7 * peak


@pytest.mark.usefixtures("gpu", "no_allowance")
@pytest.mark.parametrize(
    "trainer", [{}, {"precision": "16-mixed"}, {"accumulate_grad_batches": 2}], ids=str
)
def test_the_copies_of_a_large_table_are_counted(trainer):
    table = {"ngrams": 2, "buckets": 20_000, "dim": 32}
    method, peak = fit(corpus_of(documents(64, 5)), "fasttext", table, **trainer)
    assert method.gpu_bytes == pytest.approx(peak, rel=0.05)


@pytest.mark.gpu
@pytest.mark.parametrize("model", ["xmlcnn", "bowcnn"])
def test_the_estimate_holds_on_a_real_gpu(model):
    gc.collect()  # The networks of earlier tests may still be on the GPU.
    corpus = corpus_of(documents(255, 200) + documents(1, 50_000), documents(600, 200))
    method, peak = fit(corpus, model, {"batch_size": 128, "word_dropout": 0})
    assert 0.75 * peak < method.gpu_bytes < 2.5 * peak


def test_ranking_takes_less_memory_with_a_smaller_training_batch(gpu):
    corpus = corpus_of(documents(4, 100), documents(24, 100))
    _, peak = fit(corpus, "xmlcnn", CNN | {"batch_size": 2})
    _, of_training = fit(corpus_of(documents(4, 100)), "xmlcnn", CNN | {"batch_size": 2})
    assert peak < 1.5 * of_training


def test_a_batch_of_few_documents_does_not_copy_the_output_layer(gpu, monkeypatch):
    monkeypatch.setattr(blockwise, "BLOCK_LOGITS", 4096)
    head, target = LabelOutput(64, 4096, "bce").cuda(), torch.eye(1, 4096).to_sparse().cuda()
    head.loss(torch.ones(1, 64, device="cuda"), target, None).backward()
    assert gpu.peak_bytes < 2.2 * head.linear.weight.nbytes  # the weights and their gradient


def test_a_gpu_that_others_fill_fails_the_job_before_it_trains(gpu):
    gpu.free_bytes, corpus = GIB // 2, corpus_of(documents(4, 5))
    with pytest.raises(xmtc.XmtcError, match=r"0\.5 free of 80\.0; wait until other") as error:
        fit(corpus, "fasttext", {"ngrams": 2, "buckets": 10**6})
    assert not isinstance(error.value, Skipped)
    assert not gpu.operations
    fit(corpus, "fasttext", {})


def test_the_reason_names_a_long_document_and_the_other_remedies(gpu, monkeypatch):
    # The pretend GPU's memory is the machine's, which this training would exhaust.
    monkeypatch.setattr(NetworkMethod, "fit", lambda *_: pytest.fail("it trained"))
    corpus = corpus_of(documents(4, 5) + documents(1, 70_000))
    with pytest.raises(Skipped) as skipped:
        fit(corpus, "xmlcnn", {"filters": 10**5, "hidden": 2})
    assert "80.0; set model.max_tokens, since a document has 70,000 tokens" in str(skipped.value)
    assert "model.label_shards=true on several GPUs" in str(skipped.value)


def test_all_ranks_go_by_the_fullest_gpu_once_they_have_met(gpu, monkeypatch):
    """A rank that gave up alone, before the others had started, would leave them waiting."""
    corpus, start = corpus_of(documents(4, 5)), NetworkMethod._start

    def start_and_meet(method, task):
        start(method, task)
        monkeypatch.setattr(distributed, "place", lambda: (0, 2))
        monkeypatch.setattr(distributed, "gather", lambda free: [free, 0])

    gpu.free_bytes = GIB
    monkeypatch.setattr(Trainer, "world_size", 2)
    monkeypatch.setattr(NetworkMethod, "_start", start_and_meet)
    with pytest.raises(xmtc.XmtcError, match=r"has 0\.0 free"):
        fit(corpus, "fasttext", {})
