import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import toy
from tests.helpers.jobs import finished, run_here
from xmtc import Tagger
from xmtc.deep import Network
from xmtc.deep.training.loop import _Curves


@pytest.fixture
def job(toy_job):
    return [*toy_job, *toy.SMALL_NETWORK]


@pytest.fixture
def curves(monkeypatch):
    points = []
    monkeypatch.setattr(_Curves, "log_metrics", lambda _, metrics, step: points.append(metrics))
    return points


def weights(folder):
    return load_file(folder.model / "weights.safetensors")


@pytest.mark.parametrize("averaging", [0, 0.2])
def test_training_stops_early_and_keeps_the_best_epoch(job, curves, averaging):
    settings = ["trainer.max_epochs=40", "model.patience=2", f"model.averaging={averaging}"]
    # These settings make the scores jump about.
    jumpy = ["model.lr=0.5", "model.sharpness=null", "model.activation=relu"]
    folder = finished(*job, *settings, *jumpy)
    result, scores = folder.read_result(), [p["val/nDCG@5"] for p in curves if "val/nDCG@5" in p]
    best = int(np.argmax(scores)) + 1
    assert (result["training"]["best_epoch"], result["training"]["epochs"]) == (best, best + 2)
    assert result["val_metrics"]["nDCG@5"] == pytest.approx(max(scores))
    assert scores[-1] < max(scores)
    assert not folder.checkpoints.exists()


def test_an_epochs_loss_is_the_mean_over_its_documents(job, curves, monkeypatch):
    step, losses, seen = Network.training_step, [], []

    def noting(network, batch):
        losses.extend([(loss := step(network, batch)).item()] * len(batch.rows))
        return loss

    def own_hook(network):
        seen.append(float(network.trainer.callback_metrics["train/loss"]))

    monkeypatch.setattr(Network, "training_step", noting)
    monkeypatch.setattr(Network, "on_train_epoch_end", own_hook)
    finished(*job, "trainer.max_epochs=2", "trainer.accumulate_grad_batches=5")
    logged = [point["train/loss"] for point in curves if "train/loss" in point]
    assert logged == seen == pytest.approx(np.reshape(losses, (2, 180)).mean(axis=1), rel=1e-5)


def test_without_validation_all_epochs_run_on_all_documents(job):
    result = finished(*job, "val_fraction=0", "trainer.max_epochs=3").read_result()
    assert (result["training"]["steps"], result["val_metrics"]) == (3 * 240 // 16, {})


def test_the_saved_weights_are_the_moving_average(job, monkeypatch):
    history = []

    def record(network, *_):
        history.append(network.output.linear.bias.detach().clone())

    monkeypatch.setattr(Network, "on_train_batch_end", record)
    folder = finished(*job, "val_fraction=0", "trainer.max_steps=20", "model.averaging=0.5")
    shares = {8: 8**2, 16: 16**2 - 8**2, 20: 20**2 - 16**2}
    expected = sum(history[step - 1] * share / 20**2 for step, share in shares.items())
    torch.testing.assert_close(weights(folder)["output.linear.bias"], expected)


def test_the_fast_and_the_plain_convolution_train_to_the_same_weights(job):
    job = [*job, "trainer.max_steps=3", "model.sharpness=null"]  # Its first gradients are zero.
    fast, plain = (weights(finished(*job, f"model.fast={x}")) for x in (True, False))
    # Centring makes some gradients nearly zero, and for those Adam follows the rounding errors.
    for name in [name for name in fast if "weight" in name]:
        assert ((fast[name] - plain[name]).abs() < 2e-3).double().mean() > 0.98


@pytest.mark.parametrize(
    "settings",
    [
        ["trainer.gradient_clip_val=1", "trainer.accumulate_grad_batches=2"],
        ["trainer.precision=bf16-mixed"],
        ["embeddings=random"],
        ["model.sampled_labels=2", "model.hard_negatives=1"],
        ["model.sampled_labels=2", "model.loss=softmax", "trainer.precision=bf16-mixed"],
    ],
    ids=str,
)
def test_other_ways_to_train_learn_too(job, settings):
    assert finished(*job, *settings, "trainer.max_epochs=3").read_result()["metrics"]["P@1"] > 0.8


def test_a_million_words_are_cut_and_recorded_or_else_read(job, tmp_path):
    # Only the last words tell the label. The second document has none, so 0.5 is the best score.
    ending = "topic0word0 topic0word1 topic0word2 topic0word3 " * 2
    long = {"text": "filler1 " * 999_992 + ending, "labels": ["cast iron"]}
    test = toy.write_jsonl(tmp_path / "long.jsonl", [long, {"text": "", "labels": []}])
    job = [*job, f"dataset.test={test}", "trainer.max_epochs=3"]
    cut = (cut_folder := finished(*job)).read_result()
    assert cut["truncation"]["test"] == {"documents": 0.5, "words": pytest.approx(1 - 500 / 10**6)}
    whole = finished(*job, "model.max_tokens=null").read_result()
    assert (whole["truncation"], whole["metrics"]["R@5"]) == ({"max_tokens": None}, 0.5)
    assert whole["metrics"]["P@1"] == 0.5
    first_words = Tagger.load(cut_folder.path).predict(["filler1 " * 500, long["text"]])
    assert first_words[0]["labels"] == first_words[1]["labels"]


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("model.lr=1e30", "training diverged"),
        ("model.chunks=0", "model.chunks must be a whole number of at least 1, got 0"),
        ("model.dropout=1", "model.dropout must be at least 0 and below 1"),
        ("model.loss=hinge", "model.loss must be one of bce, softmax; got 'hinge'"),
        ("trainer.accelerator=abacus", "trainer: "),
    ],
)
def test_a_bad_setting_is_named(job, setting, reason):
    assert run_here(*job, setting).read_result()["reason"].startswith(reason)
