"""These tests cover the choice of a network's loss and shards, and the memory that follows."""

from types import SimpleNamespace

import pytest
import torch

from tests.helpers import toy
from tests.helpers.jobs import compose, finished
from xmtc import Tagger
from xmtc.deep import XMLCNN, FastText, Head, Sizes
from xmtc.deep.training import memory, plan
from xmtc.deep.training.plan import Plan
from xmtc.errors import SettingError

SIZES = Sizes(n_words=7, dim=4, n_labels=1000)


def trainer(device="cpu", world_size=1, precision="32-true"):
    strategy = SimpleNamespace(root_device=torch.device(device))
    settings = {"precision": precision, "accumulate_grad_batches": 1}
    return SimpleNamespace(strategy=strategy, world_size=world_size, **settings)


@pytest.mark.parametrize(
    ("settings", "device", "n_labels", "expected"),
    [
        ({"sampled_labels": "auto"}, "cpu", 100_000, 4096),
        ({"sampled_labels": "auto"}, "cpu", 99_999, None),
        ({"sampled_labels": "auto"}, "cuda", 10**6, None),
        ({"sampled_labels": "auto", "label_shards": True}, "cpu", 10**6, None),
        ({"sampled_labels": 9}, "cuda", 20, 9),
        ({"sampled_labels": None}, "cpu", 10**6, None),
        ({}, "cpu", 10**6, None),
    ],
)
def test_only_auto_depends_on_the_labels_and_the_device(settings, device, n_labels, expected):
    assert Plan.of(XMLCNN(SIZES, **settings), trainer(device), n_labels).sampled_labels == expected


@pytest.mark.parametrize("model", ["xmlcnn", "cnnkim", "bowcnn", "fasttext"])
def test_the_paper_keeps_the_full_loss(model):
    assert compose("paper=liu2017", f"model={model}").model.settings["sampled_labels"] is None


def test_a_job_logs_and_records_the_loss_that_it_took(toy_job, monkeypatch, caplog):
    monkeypatch.setattr(plan, "MANY_LABELS", 8)
    caplog.set_level("INFO", "xmtc")
    job = [*toy_job, *toy.SMALL_NETWORK, "trainer.max_steps=1"]
    folder = finished(*job)
    training = folder.read_result()["training"]
    assert (training["loss"], training["sampled_labels"]) == ("sampled", 4096)
    assert "The loss is sampled" in caplog.text
    assert Tagger.load(folder.path).predict(["topic0word0"])[0]["labels"]

    training = finished(*job, "model.sampled_labels=null").read_result()["training"]
    assert (training["loss"], "sampled_labels" in training) == ("full", False)
    assert "The loss is full" in caplog.text


@pytest.mark.parametrize(("n_labels", "n_shards"), [(2, 1), (3, 3)])
def test_a_head_with_fewer_labels_than_processes_stays_whole(n_labels, n_shards):
    network = XMLCNN(SIZES, label_shards=True)
    assert Plan.of(network, trainer(world_size=3), n_labels).n_shards == n_shards


@pytest.mark.parametrize(
    ("settings", "precision", "message"),
    [
        ({"label_shards": True, "sampled_labels": 9}, "32-true", "set model.sampled_labels=null"),
        ({"label_shards": True}, "16-mixed", "set trainer.precision=bf16-mixed"),
        ({"label_shards": 2}, "32-true", "model.label_shards must be true or false"),
        ({"sampled_labels": "all"}, "32-true", "unless it is null or auto, must be a whole number"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, precision, message):
    with pytest.raises(SettingError, match=message):
        Plan.of(XMLCNN(SIZES, **settings), trainer("cuda", 2, precision), 1000)


class Plain(Head):
    loss = top = None


def test_a_head_need_neither_sample_nor_shard():
    def plan_with(**settings):
        network = XMLCNN(SIZES, **settings)
        network.output = Plain()
        return Plan.of(network, trainer(), 10**6)

    assert plan_with(sampled_labels="auto").sampled_labels is None
    for name, value in {"sampled_labels": 9, "label_shards": True}.items():
        with pytest.raises(SettingError, match=f"Plain cannot take model.{name}"):
            plan_with(**{name: value})


def test_the_memory_estimate_counts_one_shard():
    network = FastText(SIZES, dim=9)
    whole, quarter = (memory.training_bytes(network, Plan(n_shards=n), 10) for n in (1, 4))
    # Five copies of four bytes: the weights, their gradient, two moments and the average.
    assert whole - quarter == 5 * 4 * 750 * (9 + 1)


@pytest.mark.parametrize("label_shards", [False, True])
def test_the_memory_estimate_counts_ddps_buckets_which_hold_no_shard(label_shards):
    network = FastText(SIZES, dim=9, label_shards=label_shards)
    together = Plan.of(network, trainer("cuda", world_size=2), 1000)
    without = together._replace(n_processes=1)
    buckets = memory.training_bytes(network, together, 10) - memory.training_bytes(
        network, without, 10
    )
    assert buckets == 4 * (7 * 9 + (0 if label_shards else 1000 * (9 + 1)))
