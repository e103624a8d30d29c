"""These tests fine-tune pretrained encoders of several kinds, and under DDP."""

import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.helpers import toy
from tests.helpers.encoder import add_modules, write_encoder, write_static_encoder
from tests.helpers.forks import as_two_ranks, job_in
from tests.helpers.jobs import finished, predict, prepared
from xmtc import fit, load_corpus
from xmtc.deep import Transformer


def write_t5(folder):
    return add_modules(write_encoder(folder, architecture="T5EncoderModel"), dense=24)


@pytest.mark.parametrize(
    ("write", "weights"),
    [(write_t5, "2_Dense/model.safetensors"), (write_static_encoder, "model.safetensors")],
)
def test_every_module_of_an_encoder_is_fine_tuned_and_saved(toy_files, tmp_path, write, weights):
    encoder = write(tmp_path / "encoder")
    job = toy.job(toy_files, tmp_path / "out", encoder)
    run = finished(*job, "model=transformer", "trainer.max_epochs=2", "model.warmup=1")
    assert run.read_result()["metrics"]["P@1"] > 0.5
    before, after = (load_file(folder / weights) for folder in (encoder, run.model / "encoder"))
    for old, new in zip(before.values(), after.values(), strict=True):
        assert 0 < np.abs(new - old).max() < 0.1
    scores = [line["scores"] for line in predict(run.path, toy_files / "test.jsonl")]
    np.testing.assert_allclose(scores, np.load(run.predictions)["scores"][:, :5], atol=1e-4)


class WithFixedEmbeddings(Transformer):
    def __init__(self, sizes, backbone, **settings):
        super().__init__(sizes, backbone, **settings)
        self.backbone.model.embeddings.requires_grad_(False)


def test_a_subclass_reaches_the_transformer_itself(tiny_encoder):
    corpus = load_corpus(list(toy.records(40, seed=0)), verbose=False)
    tagger = fit(corpus, WithFixedEmbeddings, encoder=tiny_encoder, trainer={"max_epochs": 1})
    before = load_file(tiny_encoder / "model.safetensors")
    after = tagger.method.network.backbone.model.state_dict()
    changed = {name.split(".")[0] for name in after if (after[name].numpy() != before[name]).any()}
    assert changed == {"encoder"}


@pytest.mark.usefixtures("tiny_encoder")
def test_the_transformer_trains_on_two_shards_in_mixed_precision_and_refits(toy_job):
    trainer = ["trainer.accelerator=cpu", "trainer.devices=2", "trainer.precision=bf16-mixed"]
    model = ["model=transformer", "model.label_shards=true"]
    folder = prepared(*toy_job, *model, *toy.SHORT_TRAINING, *trainer, "refit=true")
    as_two_ranks(job_in, folder.path)
    result = folder.result
    assert (result["world_size"], result["metrics"]["P@1"] > 0.8) == (2, True)
    assert result["training"]["label_shards"] == 2
