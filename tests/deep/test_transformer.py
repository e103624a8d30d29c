"""This test fine-tunes a pretrained encoder under DDP, with label shards."""

import pytest

from tests.helpers import toy
from tests.helpers.jobs import results, xmtc


@pytest.mark.usefixtures("tiny_encoder")
def test_the_transformer_trains_on_two_shards_in_mixed_precision_and_refits(
    toy_job, tmp_path, monkeypatch
):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    trainer = ["trainer.accelerator=cpu", "trainer.devices=2", "trainer.precision=bf16-mixed"]
    model = ["model=transformer", "model.label_shards=true"]
    xmtc("run", *toy_job, *model, *toy.SHORT_TRAINING, *trainer, "refit=true")
    [result] = results(tmp_path / "out")
    assert (result["world_size"], result["metrics"]["P@1"] > 0.8) == (2, True)
    assert result["training"]["label_shards"] == 2
