"""These tests compare two CPU processes that have label shards with one process.

One pair does the work of all the tests, and each of the two leaves what it has found in a file.
"""

import os
from contextlib import suppress
from unittest.mock import patch

import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import toy
from tests.helpers.forks import as_two_ranks
from tests.helpers.jobs import compose
from xmtc import Tagger
from xmtc.deep import LabelOutput, Network
from xmtc.deep.training import plan
from xmtc.deep.training.averaging import MovingAverage
from xmtc.deep.training.optimiser import clip_gradients
from xmtc.errors import SettingError
from xmtc.layers import distributed
from xmtc.tagging import contents
from xmtc.training.train import Workspace, train

LOSSES = ("bce", "softmax")
# Each of these gives the documents of rank 0 and those of rank 1.
BATCHES = {"unequal": ([0], [1, 2, 3]), "empty": ([], [0, 1, 2, 3])}
# Without dropout, two processes with batches of 8 take the steps that one takes with 16.
FASTTEXT = ["model=fasttext", "model.dim=6", "model.dropout=0", "trainer.max_epochs=3"]
FASTTEXT += ["trainer.gradient_clip_val=0.05", "trainer.accumulate_grad_batches=2"]
XMLCNN = [*toy.SMALL_NETWORK, "trainer.max_epochs=3", "checkpoint_minutes=0"]
SHARDS = ["model.label_shards=true", "trainer.devices=2", "model.batch_size=8"]


def one_step(loss, rows, is_sharded):
    """Return what a layer of 23 labels computes for some of four documents, and its gradients."""
    torch.manual_seed(0)
    head, features, target = LabelOutput(6, 23, loss), 3 * torch.randn(4, 6), torch.zeros(4, 23)
    target[[0, 0, 0, 2, 3], [0, 11, 22, 10, 12]] = 1
    head.linear.weight.data[[3, 20]], head.linear.bias.data[[3, 20]] = 0, 1  # They tie.
    if is_sharded:
        head.shard()
    features = features[rows].requires_grad_()
    value = head.loss(features, target[rows].to_sparse(), torch.tensor(rows))
    value.backward()
    clip_gradients([], 0.1, by_value=False, shards=head.parameters())
    labels, scores = head.top(features, 15)
    by_document = {"labels": labels, "scores": scores, "d_features": features.grad}
    return value.detach(), by_document | {name: p.grad for name, p in head.named_parameters()}


def fit(files, folder, *overrides, after_step=lambda network: None):
    """Train on the toy corpus, and return the tagger with its curves, facts and test ranking."""
    config, curves = compose(*toy.job(files, folder), *overrides, "trainer.accelerator=cpu"), []
    corpus, workspace = config.load_corpus(), Workspace(folder, folder, folder, curves.append)

    def after_batch(network, *_):
        if network.global_step:
            after_step(network)

    with patch.object(Network, "on_train_batch_end", after_batch):
        trained = train(corpus, config.model, config.training(None), workspace)
    # The test set is a single batch, so that of rank 1 is empty. The same holds for validation.
    ranking = trained.tagger.rank(corpus.test, 5)
    return trained.tagger, {
        "curves": [
            {name: float(value) for name, value in p.items()} | {"elapsed": 0} for p in curves
        ],
        "facts": trained.facts.record(),
        "ranking": (torch.tensor(ranking.labels), torch.tensor(ranking.scores)),
    }


def held_bytes(network):
    """Return the size of the memory behind the head's weights, and each copy that training has."""
    weight, trainer = network.output.linear.weight, network.trainer
    [average] = (c.others for c in trainer.callbacks if isinstance(c, MovingAverage))
    moments = [v for name, v in trainer.optimizers[0].state[weight].items() if name != "step"]
    tensors = weight, weight.grad, *moments, average["output.linear.weight"]
    return [tensor.untyped_storage().nbytes() for tensor in tensors]


def interrupt(network):
    if network.global_step == 18:
        raise InterruptedError


def work_as_one_of_two(files, folder):
    found, rank = {}, int(os.environ["LOCAL_RANK"])
    for loss in LOSSES:
        job = *FASTTEXT, *SHARDS, f"model.loss={loss}"
        tagger, found[loss] = fit(
            files, folder / loss, *job, after_step=lambda n: found.update(held=held_bytes(n))
        )
        try:
            contents.write(tagger, folder / loss / f"model{rank}")
        except SettingError as error:
            found["refusal"] = str(error)
        for name, rows in BATCHES.items():
            found[loss, name] = one_step(loss, rows[rank], is_sharded=True)

    _, found["unbroken"] = fit(files, folder / "unbroken", *XMLCNN, *SHARDS)
    with suppress(InterruptedError):
        fit(files, folder / "resumed", *XMLCNN, *SHARDS, after_step=interrupt)
    distributed.gather(None)  # This waits for the other rank.
    found["files"] = sorted(path.name for path in (folder / "resumed").iterdir())
    _, found["resumed"] = fit(files, folder / "resumed", *XMLCNN, *SHARDS)
    torch.save(found, folder / f"rank{rank}.pt")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shards")


@pytest.fixture(scope="module")
def ranks(toy_files, folder):
    """Return what each of the two processes has found."""
    as_two_ranks(work_as_one_of_two, toy_files, folder)
    return [torch.load(folder / f"rank{rank}.pt") for rank in (0, 1)]


@pytest.mark.parametrize("batches", BATCHES)
@pytest.mark.parametrize("loss", LOSSES)
def test_shards_compute_what_the_whole_layer_does(ranks, loss, batches):
    whole_loss, whole = one_step(loss, [0, 1, 2, 3], is_sharded=False)
    whole["d_features"] *= 2  # DDP divides it by the number of processes.
    losses, parts = zip(*(found[loss, batches] for found in ranks), strict=True)
    torch.testing.assert_close(losses, (whole_loss, whole_loss))
    torch.testing.assert_close({name: torch.cat([p[name] for p in parts]) for name in whole}, whole)
    assert [len(part["linear.weight"]) for part in parts] == [11, 12]


@pytest.mark.parametrize("loss", LOSSES)
def test_two_processes_with_shards_train_and_rank_as_one_does(
    ranks, folder, toy_files, tmp_path, monkeypatch, loss
):
    monkeypatch.setattr(plan, "_FLOAT32", ())  # Then one process has dense gradients, as two have.
    tagger, alone = fit(toy_files, tmp_path, *FASTTEXT, "model.batch_size=16", f"model.loss={loss}")
    assert ranks[0][loss]["curves"] == [pytest.approx(p, rel=1e-4) for p in alone["curves"]]
    for found in ranks:
        torch.testing.assert_close(found[loss]["ranking"], alone["ranking"])
        assert found[loss]["facts"] == alone["facts"] | {"label_shards": 2}

    saved = load_file(folder / loss / "model0/weights.safetensors")
    torch.testing.assert_close(saved, tagger.method.network.state_dict(), rtol=1e-3, atol=1e-4)
    texts = [record["text"] for record in toy.records(5, seed=3)]
    ours, theirs = (t.predict(texts) for t in (Tagger.load(folder / loss / "model0"), tagger))
    assert [row["labels"] for row in ours] == [row["labels"] for row in theirs]


def test_each_process_holds_half_of_the_layer(ranks, folder):
    whole = load_file(folder / "bce/model0/weights.safetensors")["output.linear.weight"]
    assert [found["held"] for found in ranks] == [[whole.nbytes // 2] * 5] * 2
    assert "only the process of rank 0 can save" in ranks[1]["refusal"]


def test_shards_resume_within_an_epoch_to_the_same_result(ranks):
    assert ranks[0]["files"] == ["best.pt", "history.json", "last.ckpt", "last.rank1.step17.ckpt"]
    resumed, unbroken = ranks[0]["resumed"], ranks[0]["unbroken"]
    assert {point["epoch"] for point in resumed["curves"]} == {2, 3}
    torch.testing.assert_close(resumed["ranking"], unbroken["ranking"], rtol=0, atol=0)
    assert resumed["facts"] == unbroken["facts"]


def test_shards_resume_only_on_as_many_processes(ranks, folder, toy_files):
    with pytest.raises(SettingError, match="the checkpoint has 2 label shards"):
        fit(toy_files, folder / "resumed", *XMLCNN, "model.label_shards=true")
