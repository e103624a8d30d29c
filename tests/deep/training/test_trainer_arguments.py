"""Each argument of Lightning's Trainer must work, or be refused in words that name it."""

import inspect

import pytest
import torch
from pytorch_lightning import Trainer

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import compose
from xmtc.deep.adapter import NetworkMethod
from xmtc.errors import SettingError

# These take any value for true or false, or ignore one that they do not know.
TAKE_ANYTHING = {"deterministic", "enable_autolog_hparams", "inference_mode", "sync_batchnorm"}
TAKE_ANYTHING |= {"enable_model_summary", "enable_progress_bar"}


@pytest.fixture(scope="module")
def corpus():
    return xmtc.load_corpus(list(toy.records(40, seed=0)), verbose=False)


def fit(corpus, **trainer):
    trainer = {"max_epochs": 2, "accelerator": "cpu"} | trainer
    settings = {"dim": 4, "batch_size": 8}
    return xmtc.fit(corpus, "fasttext", settings, trainer=trainer, threads=1, verbose=False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((n, ["abc"]) for n in inspect.signature(Trainer).parameters if n not in TAKE_ANYTHING),
        *(("max_epochs", value) for value in ("abc", 2.5, 100.0, -2)),
        *((name, "abc") for name in ("max_steps", "min_epochs", "log_every_n_steps", "benchmark")),
        *((name, 0) for name in ("accumulate_grad_batches", "val_check_interval")),
        *((name, 2) for name in ("max_time", "overfit_batches", "profiler", "detect_anomaly")),
        *(("max_time", value) for value in ("12:00", {"hour": 1})),
        ("check_val_every_n_epoch", 0),
        ("accumulate_grad_batches", None),
    ],
    ids=str,
)
def test_a_value_that_cannot_work_is_named_before_training(corpus, monkeypatch, name, value):
    monkeypatch.setattr(NetworkMethod, "fit", lambda *_: pytest.fail("it trained"))
    with pytest.raises(SettingError, match=f"(?i){name}"):
        fit(corpus, **{name: value})


@pytest.mark.parametrize("override", ["trainer.max_epochs=abc", "+trainer.min_steps=abc"])
def test_a_job_is_refused_when_its_settings_are_read(override):
    with pytest.raises(SettingError, match=r"trainer\.m\w+ must be .*, got 'abc'"):
        compose(override).training(1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("limit_train_batches", 0.01), ("limit_val_batches", 0.5), ("val_check_interval", 99)],
)
def test_a_limit_that_does_not_suit_the_data_is_named(corpus, name, value):
    with pytest.raises(SettingError, match=name):
        fit(corpus, **{name: value})


def test_the_loose_values_that_lightning_takes_still_work(corpus):
    loose = {"max_epochs": -1, "max_steps": 2.0, "min_epochs": 0.5, "max_time": {"hours": 1}}
    loose |= {"accumulate_grad_batches": True, "limit_train_batches": 2.0, "sync_batchnorm": 0}
    loose |= {"val_check_interval": "00:01:00:00", "profiler": False, "log_every_n_steps": 0}
    assert fit(corpus, **loose).recipe["training"]["steps"] == 2


def test_a_negative_limit_on_the_gradient_is_none_as_in_lightning(corpus):
    taggers = fit(corpus, gradient_clip_val=-1), fit(corpus)
    torch.testing.assert_close(*(tagger.method.network.state_dict() for tagger in taggers))
