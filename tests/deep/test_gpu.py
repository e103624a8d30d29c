"""These tests train every network on a GPU, in Lightning's loop and as a job does.

The GPU is the pretend one, so that they run everywhere. Some run again on a real one.
"""

from unittest.mock import patch

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import toy
from tests.helpers.jobs import compose, finished, run_here
from tests.helpers.pretend_gpu import pretend_gpu
from xmtc import Tagger
from xmtc.deep import Network
from xmtc.deep.training import plan
from xmtc.layers import blockwise, onednn
from xmtc.methods.spec import ModelSpec, model_names
from xmtc.training.train import Workspace, train

SPECS = {name: ModelSpec.named(name) for name in model_names()}
NETWORKS = [name for name, spec in SPECS.items() if "trainer" in spec.uses]
SMALL_SIZES = {"filters": 16, "hidden": 32, "units": 32}
LOSSES = {"full": "model.sampled_labels=null", "sampled": "model.sampled_labels=3"}
# Attention samples no labels. A shortlist is its way to score only some.
SHORTLIST = {"model.sampled_labels=3": "model.shortlist=8"}


@pytest.fixture
def job(request, toy_files, tmp_path, monkeypatch):
    """Return a function that gives the overrides of a small job for a network."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def overrides(name, *others):
        spec, job = SPECS[name], [f"model={name}", "trainer.enable_progress_bar=false"]
        encoder = request.getfixturevalue("tiny_encoder") if "encoder" in spec.uses else None
        job += toy.job(toy_files, tmp_path / "out", encoder)
        job += [f"model.{key}={n}" for key, n in SMALL_SIZES.items() if spec.settings.get(key)]
        job += ["embeddings.dim=16", "model.lr=0.02"] if "embeddings" in spec.uses else []
        others = (
            [SHORTLIST.get(other, other) for other in others] if name == "attention" else others
        )
        return [*job, "model.batch_size=90", "trainer.max_epochs=2", "metrics.k=[1]", *others]

    return overrides


def fit(folder, *overrides):
    """Train as a job does, and return the tagger, its curves and its ranking of the test set."""
    config, curves = compose(*overrides), []
    corpus, workspace = config.load_corpus(), Workspace(folder, folder, folder, curves.append)
    tagger = train(corpus, config.model, config.training(None), workspace).tagger
    curves = [point | {"elapsed": 0} for point in curves]
    return tagger, curves, tagger.rank(corpus.test, len(toy.TOPICS))


def by_label(ranking):
    """Return the scores of a ranking of all labels, in an order that near ties do not change."""
    return np.take_along_axis(ranking.scores, ranking.labels.argsort(1), 1)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", NETWORKS)
def test_training_ranking_and_saving_give_what_the_cpu_does(job, tmp_path, monkeypatch, name, loss):
    # The CPU would draw its dropout in another way, and update only the rows of a batch's words.
    rates = [
        key for key, value in SPECS[name].settings.items() if value and key.endswith("dropout")
    ]
    alike = [f"model.{key}=0" for key in rates]
    monkeypatch.setattr(plan, "_FLOAT32", ())
    if name == "xmlcnn":
        # Its hidden biases have the gradient zero, so Adam follows the rounding errors of the
        # CPU's kernels. The tests of the layers compare those kernels with plain PyTorch.
        alike.append("model.fast=false")
        monkeypatch.setattr(onednn, "_IS_FASTER", False)
        monkeypatch.setattr(blockwise, "_is_fast", lambda *_: False)
    overrides = job(name, LOSSES[loss], *alike)
    _, expected_curves, expected = fit(tmp_path / "cpu", *overrides, "trainer.accelerator=cpu")
    with pretend_gpu() as gpu:
        tagger, curves, ranking = fit(tmp_path / "gpu", *overrides)
        Tagger.of(tagger).save(tmp_path / "model")
        test = compose(*overrides).load_corpus().test
        loaded = Tagger.load(tmp_path / "model")
        assert loaded.method.network.device.type == "cuda"
        np.testing.assert_array_equal(loaded.rank(test, len(toy.TOPICS)).scores, ranking.scores)

    training = tagger.recipe["training"]
    loss = "shortlist" if (name, loss) == ("attention", "sampled") else loss
    assert (training["device"], training["loss"]) == ("cuda:0", loss)
    assert (gpu.operations["_fused_adam_"] >= training["steps"], gpu.used_tf32) == (True, False)
    assert curves == [pytest.approx(point, rel=1e-3) for point in expected_curves]
    np.testing.assert_allclose(by_label(ranking), by_label(expected), atol=1e-3)
    on_cpu = Tagger.load(tmp_path / "model", device="cpu").rank(test, len(toy.TOPICS))
    np.testing.assert_allclose(by_label(on_cpu), by_label(ranking), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "precision", "dtype", "size"),
    [("xmlcnn", "16-mixed", torch.float16, 12), ("transformer", "bf16-mixed", torch.bfloat16, 90)],
)
def test_mixed_precision_trains_with_clipping_and_accumulation(
    job, gpu, name, precision, dtype, size
):
    dtypes, logits = set(), blockwise._logits

    def noting_the_type(features, *arguments):
        dtypes.add(blockwise._compute_type(features))
        return logits(features, *arguments)

    trainer = ["gradient_clip_val=1", "accumulate_grad_batches=2", f"precision={precision}"]
    overrides = job(
        name, *(f"trainer.{setting}" for setting in trainer), f"model.batch_size={size}"
    )
    with patch.object(blockwise, "_logits", noting_the_type):
        assert finished(*overrides).read_result()["metrics"]["P@1"] > 0.7
    assert dtypes == {dtype, torch.float32}  # After training, ranking has 32 bits.
    assert bool(gpu.operations["_amp_update_scale_"]) == (precision == "16-mixed")


def test_fasttext_takes_features_and_ngrams(job, gpu, write):
    sparse = write("train.txt", toy.as_sparse(list(toy.records(240, seed=0))))
    for others in (
        ["model.ngrams=2", "model.buckets=99"],
        [f"dataset.train={sparse}", "dataset.test=null"],
    ):
        result = finished(*job("fasttext", *others, "model.batch_size=30")).read_result()
        assert (result["training"]["device"], result["metrics"]["P@1"] > 0.8) == ("cuda:0", True)


@pytest.mark.usefixtures("any_gpu")
def test_deterministic_training_resumes_to_the_same_weights(job, tmp_path):
    def interrupt(network, *_):
        if network.global_step == 3:
            raise OSError("interrupted")

    settings = ["model.pooling=max", "model.sampled_labels=3", "trainer.deterministic=true"]
    overrides = job("bowcnn", *settings, "checkpoint_minutes=0")
    unbroken = finished(*overrides, f"out={tmp_path / 'unbroken'}")
    with patch.object(Network, "on_train_batch_end", interrupt):
        assert "interrupted" in run_here(*overrides).read_result()["reason"]
    runs = unbroken, finished(*overrides)
    torch.testing.assert_close(
        *(load_file(run.model / "weights.safetensors") for run in runs), rtol=0, atol=0
    )
    assert unbroken.read_result()["training"]["device"] == "cuda:0"


def test_convolutions_use_tf32_if_matrix_products_may(job, gpu, tmp_path):
    torch.set_float32_matmul_precision("high")
    try:
        with torch.backends.cudnn.flags(allow_tf32=False):
            fit(tmp_path, *job("xmlcnn", "trainer.max_steps=1"))
            assert (gpu.used_tf32, torch.backends.cudnn.allow_tf32) == (True, False)
    finally:
        torch.set_float32_matmul_precision("highest")


REAL_SETTINGS = {
    "full": ["trainer.deterministic=true"],
    "sampled": [LOSSES["sampled"]],
    "16-mixed": ["trainer.precision=16-mixed", "trainer.gradient_clip_val=5"],
    "bf16-mixed": ["trainer.precision=bf16-mixed", LOSSES["sampled"]],
}


@pytest.mark.gpu
@pytest.mark.parametrize("settings", REAL_SETTINGS.values(), ids=REAL_SETTINGS)
@pytest.mark.parametrize("name", NETWORKS)
def test_a_real_gpu_learns_and_its_scores_depend_on_neither_batch_nor_device(job, name, settings):
    overrides = job(name, *settings, *toy.SHORT_TRAINING)
    overrides += toy.UNTRAINED_ENCODER if name == "dual_encoder" else []
    try:
        folder = finished(*overrides)
    finally:
        torch.use_deterministic_algorithms(False)
    result = folder.read_result()
    assert (result["training"]["device"], result["metrics"]["P@1"] > 0.7) == ("cuda:0", True)
    test, k = compose(*overrides).load_corpus().test, len(toy.TOPICS)
    on_gpu, on_cpu = (Tagger.load(folder.path, device=device) for device in ("cuda", "cpu"))
    scores = by_label(on_gpu.rank(test, k))
    np.testing.assert_allclose(by_label(on_cpu.rank(test, k)), scores, atol=1e-4)
    alone = on_gpu.rank(test.take(np.arange(1)), k)
    np.testing.assert_allclose(by_label(alone), scores[:1], atol=1e-4)


@pytest.mark.gpu
@pytest.mark.filterwarnings("error:RNN module weights")
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_a_real_gpu_trains_the_lstm_with_its_weights_in_one_buffer(job, precision):
    lstm = ["model.states=bilstm", f"trainer.precision={precision}", *toy.SHORT_TRAINING]
    result = finished(*job("attention", *lstm)).read_result()
    assert (result["training"]["device"], result["metrics"]["P@1"] > 0.7) == ("cuda:0", True)
