"""A mistyped key or choice is caught, and the nearest one is suggested."""

import re

import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import run_here
from tests.helpers.jobs import xmtc as command
from xmtc.analysis import Study, load_runs
from xmtc.errors import SettingError
from xmtc.runs.composition import compose


@pytest.mark.parametrize(
    ("override", "meant"),
    [
        ("modle=knn", "model"),
        ("experimnet=best_tagger", "experiment"),
        ("model=xmlcn", "xmlcnn"),
        ("dataset=rueters", "reuters"),
        ("model.droput=0.1", "model.dropout"),
        ("trianer.max_epochs=1", "trainer.max_epochs"),
        ("lr=0.1", "model.lr"),
        ("epochs=3", "trainer.max_epochs"),
        ("val_frac=0", "val_fraction"),
    ],
)
def test_hydras_error_suggests_the_nearest_name(override, meant):
    with pytest.raises(SettingError) as error:
        compose([override])
    assert f"Did you mean {meant}?" in str(error.value)


def test_nothing_is_suggested_where_nothing_is_near():
    with pytest.raises(SettingError, match=r"no setting zzzz\. To add a new key, write \+zzzz="):
        compose(["zzzz=1"])


@pytest.mark.parametrize(
    ("overrides", "meant"),
    [
        ("features=tfdif", "tfidf"),
        ("dataset.format=jsnol", "jsonl"),
        ("dataset.label_separator=semicolin", "semicolon"),
        ("+vocabulary.mindf=1", "vocabulary.min_df"),
        ("model=ridge metrics.monitor=ndcg@5", "nDCG@5"),
        ("model=ridge model.scaling=units", "unit"),
        ("model=ridge +model.penalti=2", "model.penalty"),
        ("model=ridge tune.trials=2 +model.search.penalti=[1]", "penalty"),
        ("model=fasttext +model.batchsize=2", "model.batch_size"),
        ("model=ensemble +model.members.tree.costs=1", "model.members.tree.cost"),
        ("model=fasttext model.loss=sofmax", "softmax"),
        ("model=fasttext +trainer.min_epoch=2", "trainer.min_epochs"),
    ],
)
def test_a_job_fails_with_the_nearest_name(toy_job, tiny_encoder, overrides, meant):
    assert (
        run_here(*toy_job, *overrides.split()).result["reason"].endswith(f"Did you mean {meant}?")
    )


@pytest.mark.parametrize(
    ("overrides", "meant"),
    [
        ("+sead=1", "seed"),
        ("++max_epochs=1", "trainer.max_epochs"),
        ("+tune.trails=1", "tune.trials"),
        ("+wandb.projct=a", "wandb.project"),
        ("+modle.lr=1", "model.lr"),
        ("+dataset.text_field=a", "dataset.text_fields"),
        ("+resources.slec.mem_gb=1", "resources.sleec"),
        ("model=knn +trainer.max_epoch=1", "trainer.max_epochs"),
        ("dataset=bibtex +dataset.forms.mulan.tset=a", "dataset.forms.mulan.test"),
    ],
)
def test_a_key_that_nothing_reads_gets_a_warning(caplog, overrides, meant):
    compose(overrides.split())
    [warning] = caplog.messages
    assert warning.startswith("nothing in this job reads ")
    assert warning.endswith(f"Did you mean {meant}?")


@pytest.mark.parametrize(
    "overrides",
    [
        "+rate=0.1 model.lr=${rate} +trainer.min_epochs=1 +resources.sleec.mem_gb=1",
        "model=knn trainer.max_epochs=1 tune.trials=2 +model.search.other={low:1,high:2}",
        "experiment=liu2017_main +experiment.threads.xmlcnn=2",
        "experiment=liu2017_main threads=4",
        "model=ensemble +model.members.more={model:ridge} +dataset.published.train=1",
    ],
)
def test_a_key_that_is_read_gets_none(caplog, overrides):
    compose(overrides.split())
    assert caplog.messages == []


def test_a_key_that_is_spelt_right_but_unused_gets_no_suggestion(caplog):
    compose(["model=knn", "++trainer.max_epochs=3"])
    assert caplog.messages == ["nothing in this job reads the setting trainer.max_epochs"]


def test_a_deleted_or_null_key_is_no_typo():
    config = compose(["~trainer.max_epochs", "resources=null", "~features"])
    assert (config.settings.trainer.max_epochs, config.settings.features) == (None, "tfidf")


@pytest.mark.parametrize(
    ("more", "warnings"),
    [
        ([], ["this job tunes model.l1; to keep your value, add model.search.l1=null"]),
        (["model.search.l1=null"], []),
        (["tune.trials=4"], []),
        (["paper=none"], []),
    ],
)
def test_a_value_that_a_papers_tuning_may_replace_gets_a_warning(more, warnings, caplog):
    compose(["experiment=liu2017_main", "model=pdsparse", "model.l1=1", "model.cost=2", *more])
    assert caplog.messages == warnings


def test_the_command_shows_the_warning(toy_job, capsys):
    command("fetch", *toy_job, "model=popularity", "+sead=1")
    assert "warning: nothing in this job reads the setting sead" in capsys.readouterr().err


def test_the_python_api_suggests_too():
    with pytest.raises(SettingError, match=r"Did you mean text_fields\?"):
        xmtc.load_corpus([], text_field=["a"])
    corpus = xmtc.load_corpus(list(toy.records(20, seed=0)))
    with pytest.raises(SettingError, match=r"Did you mean label_tree\?"):
        xmtc.fit(corpus, "labeltree")
    with pytest.raises(SettingError, match=r"Did you mean model\.shortlist\?"):
        xmtc.fit(corpus, "ensemble", {"short_list": 3, "members": {"a": {"model": "knn"}}})


def test_the_python_api_warns_of_what_it_does_not_use(capsys):
    corpus = xmtc.load_corpus(list(toy.records(20, seed=0)))
    xmtc.fit(corpus, "knn", trainer={"max_epochs": 1}, search={"neighbours": [1]})
    members = {"members": {"near": {"model": "knn"}}}
    xmtc.fit(corpus, "ensemble", members, trials=1, search={"hidden": [0], "members.naer.k": [1]})
    assert re.findall("warning: (.*)", capsys.readouterr().err) == [
        "this model does not use trainer, so that argument has no effect",
        "search has no effect unless trials is above 0",
        "members.naer.k is not searched, since the model has no members.naer. "
        "Did you mean members.near?",
    ]


@pytest.mark.parametrize("choice", [{"models": ["ridg"]}, {"by": ["model.penalti"]}])
def test_the_report_suggests_too(toy_job, choice):
    runs = load_runs(run_here(*toy_job, "model=ridge").path)
    with pytest.raises(SettingError, match=r"Did you mean (ridge|model\.penalty)\?"):
        Study(runs, **choice)


def test_an_experiment_whose_header_is_not_its_first_line_gets_a_warning(write, tmp_path, caplog):
    write("experiment/mine.yaml", "# mine.yaml\n# @package _global_\ntune: {trials: 3}\n")
    compose(["experiment=mine"], tmp_path)
    assert "first line is # @package _global_" in caplog.text
