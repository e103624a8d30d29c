from dataclasses import dataclass

import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import finished, predict
from xmtc.deep import XMLCNN
from xmtc_baselines import Ridge

RUSSIAN = {"мягкие булки": "хлеб", "горячий напиток": "чай"}


@pytest.mark.parametrize("refit", [False, True])
def test_it_scores_as_a_job_does(toy_job, toy_files, refit):
    corpus = xmtc.load_corpus(toy_files / "train.jsonl", test=toy_files / "test.jsonl")
    result = finished(*toy_job, "model=ridge", f"refit={refit}").read_result()
    scores = xmtc.evaluate(xmtc.fit(corpus, "ridge", refit=refit), corpus)
    assert scores == pytest.approx(result["metrics"])


def test_an_error_names_the_argument_and_the_keyword():
    with pytest.raises(xmtc.XmtcError, match=r"^train: has no column of text.* with text_fields="):
        xmtc.load_corpus([{"x": "a", "y": "b", "labels": ["c"]}])
    with pytest.raises(xmtc.XmtcError, match=r"^test_fraction must be"):
        xmtc.load_corpus([], test_fraction=2)


def test_an_error_leaves_a_files_name_as_it_is(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("dataset.split.jsonl", '{"text": "a", "labels": ["b"]}\n{')
    with pytest.raises(xmtc.XmtcError, match=r"^dataset\.split\.jsonl, line 2"):
        xmtc.load_corpus("dataset.split.jsonl")


@pytest.fixture(scope="module")
def corpus(toy_files):
    return xmtc.load_corpus(toy_files / "train.jsonl", test=toy_files / "test.jsonl")


def test_it_tunes_by_the_monitor_as_a_job_does(toy_job, corpus):
    overrides = ["model=knn", "model.sharpness=0", "model.neighbours=200"]
    overrides += ["tune.trials=4", "metrics.monitor=PSP@3"]
    result = finished(*toy_job, *overrides).result
    tagger = xmtc.fit(corpus, "knn", {"sharpness": 0, "neighbours": 200}, trials=4, monitor="PSP@3")
    assert tagger.recipe["tuned"] == result["tuning"]["best"] != {}
    assert xmtc.evaluate(tagger, corpus) == pytest.approx(result["metrics"])


def test_it_weighs_labels_and_limits_words_as_a_job_does(toy_job, toy_files):
    overrides = ["model=pfastrexml", "dataset.propensity.a=2", "vocabulary.max_words=7"]
    files = {part: toy_files / f"{part}.jsonl" for part in ("train", "test")}
    corpus = xmtc.load_corpus(**files, propensity={"a": 2}, max_words=7)
    assert corpus.encoder.n_features == 7
    scores = xmtc.evaluate(xmtc.fit(corpus, "pfastrexml"), corpus)
    assert scores == pytest.approx(finished(*toy_job, *overrides).result["metrics"])


def test_a_network_that_cannot_fit_is_refused_before_it_trains(corpus):
    with pytest.raises(xmtc.XmtcError, match=r"training needs about .* fit with model\.units="):
        xmtc.fit(corpus, "bowcnn", {"units": 10**10})
    with pytest.raises(xmtc.XmtcError, match=r"the job has 0\.5 \(memory_gb\); no single setting"):
        xmtc.fit(corpus, "fasttext", memory_gb=0.5)


def test_one_of_our_classes_trains_as_its_name_does(corpus):
    by_class, by_name = (xmtc.fit(corpus, model, trials=2) for model in (Ridge, "ridge"))
    assert by_class.recipe == by_name.recipe


def test_a_class_of_ones_own_needs_no_config_and_no_module(corpus, tmp_path, caplog):
    @dataclass(kw_only=True)
    class Stubborn(Ridge):
        is_lazy: bool = True

        def _fit(self, X, Y, report):
            super()._fit(X * (not self.is_lazy), Y, report)

    class Narrow(XMLCNN):
        pass

    tuned = xmtc.fit(corpus, Stubborn, trials=4, search={"is_lazy": [False]})
    assert tuned.recipe["tuned"] == {"is_lazy": False}
    settings = {"filters": 16, "lr": 0.02, "batch_size": 16}
    network = xmtc.fit(corpus, Narrow, settings, trainer={"max_epochs": 4}, verbose=False)
    assert min(xmtc.evaluate(tagger, corpus)["P@1"] for tagger in (tuned, network)) > 0.8
    tuned.save(tmp_path / "model")
    assert "cannot load this model" in caplog.messages[-1]
    with pytest.raises(xmtc.XmtcError, match="must be a subclass of"):
        xmtc.fit(corpus, dict)


@pytest.mark.parametrize("model", ["label_tree", "fasttext"])
def test_it_can_be_silent(corpus, capfd, model):
    for verbose in (True, False):
        xmtc.fit(corpus, model, trials=2, trainer={"max_epochs": 1}, verbose=verbose)
        shown = "".join(capfd.readouterr())
        assert ("Trial 2 of 2" in shown and "100%" in shown) if verbose else shown == ""


def test_an_encoding_can_be_named_for_training_and_for_tagging(write, tmp_path):
    rows = "".join(f"{text} {n};{tag}\n" for n in range(5) for text, tag in RUSSIAN.items())
    path = write("ru.csv", f"text;tags\n{rows}".encode("cp1251"))
    corpus = xmtc.load_corpus(path, encoding="cp1251")
    assert (set(corpus.label_names), corpus.warnings) == (set(RUSSIAN.values()), [])
    xmtc.fit(corpus, "ridge").save(tmp_path / "model")
    lines = predict(tmp_path / "model", path, "--encoding", "cp1251")
    assert [line["labels"][0] for line in lines[:2]] == list(RUSSIAN.values())


def test_evaluate_warns_of_an_unused_training_part_and_keeps_the_models_propensities(
    tmp_path, caplog
):
    def scores(*train, **test):
        caplog.clear()
        return xmtc.evaluate(tagger, xmtc.load_corpus(*train, **test, verbose=False))

    seen, new = list(toy.records(300, seed=0)), list(toy.records(100, seed=1))
    seen += [{"text": f"filler1 filler{n}", "labels": ["tea"]} for n in range(30)] * 9
    corpus = xmtc.load_corpus(seen, test=new)
    xmtc.fit(corpus, "popularity", refit=True).save(tmp_path / "model")
    tagger = xmtc.Tagger.load(tmp_path / "model")

    own = scores(seen, test=new)
    assert scores(seen[::-1], test=new) == pytest.approx(own)
    assert caplog.text == ""
    scores(seen[:60], test=new)
    assert caplog.text == ""
    assert scores(new, test=new) == pytest.approx(own)
    scores(new)
    assert "only the corpus's 20 test documents were scored" in caplog.text
    assert "trained on its other 80" in caplog.text
