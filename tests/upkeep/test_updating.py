"""These tests cover `xmtc update` and `Tagger.update`."""

import shutil

import pytest

import xmtc as api
from tests.helpers import catalogue, toy
from tests.helpers.jobs import finished, xmtc
from tests.helpers.tables import as_csv
from xmtc import Tagger, XmtcError
from xmtc.upkeep.setup import Setup

OLD = [record for record in toy.records(200, seed=0) if "wine" not in record["labels"]]
NEW = list(toy.records(120, seed=1))
TEXTS = [record["text"] for record in toy.records(10, seed=2)]


@pytest.fixture
def files(tmp_path):
    return [
        toy.write_jsonl(tmp_path / name, rows)
        for name, rows in {"old.jsonl": OLD, "a=new.jsonl": NEW}.items()
    ]


@pytest.fixture
def trainings(monkeypatch):
    """Note the corpus of each training."""
    corpora, train = [], Setup.train
    monkeypatch.setattr(
        Setup, "train", lambda setup, corpus: corpora.append(corpus) or train(setup, corpus)
    )
    return corpora


def texts(*parts):
    return {text for part in parts for text in part.texts}


def test_the_new_model_is_the_one_that_the_same_job_trains_on_all_files(files, tmp_path, trainings):
    job = [
        "experiment=fast_tagger",
        "model=label_tree",
        "model.cost=3",
        "seed=4",
        "vocabulary.min_df=3",
        "baseline=null",
        f"out={tmp_path}",
    ]
    old = finished(*job, f"dataset.train={files[0]}")
    printed = xmtc("update", old.path, *files, "--output", tmp_path / "new")
    again = finished(*job, f"dataset.train=[{files[0]},{files[1]}]")
    new, wanted = Tagger.load(tmp_path / "new"), Tagger.load(again.path)
    assert new.predict(TEXTS, threshold="auto") == wanted.predict(TEXTS, threshold="auto")
    assert new.recipe == wanted.recipe

    trial = trainings[0]
    assert texts(trial.test) <= {record["text"] for record in NEW} - texts(trial.train, trial.val)
    assert f"on {len(trial.test)} records that neither model trained on" in printed
    _, of_new, of_old, *_ = next(line for line in printed.splitlines() if "nDCG@5" in line).split()
    assert float(of_new) > 99 > float(of_old)  # The old model lacks a label.


def test_a_recipe_with_a_test_set_trains_once_and_keeps_what_tuning_found(trainings):
    corpus = api.load_corpus(OLD, verbose=False)
    old = api.fit(
        corpus,
        "knn",
        {"neighbours": 150, "sharpness": 0.0},
        trials=3,
        search={"neighbours": [3, 5]},
        verbose=False,
    )
    done = old.update([*OLD, *NEW], verbose=False)
    [corpus] = trainings
    seen = texts(
        corpus.train, corpus.val, *((c := api.load_corpus(OLD, verbose=False)).train, c.val)
    )
    assert (done.is_trial, done.documents) == (False, len(texts(corpus.test) - seen))
    assert done.tagger.method.settings["neighbours"] == old.recipe["tuned"]["neighbours"]
    assert done.tagger.recipe["config"]["tune"]["trials"] == 0
    again = done.tagger.update(NEW, settings={"tune.trials": 2}, verbose=False).tagger
    assert again.recipe["config"]["model"]["search"] == {"neighbours": [3, 5]}


def test_a_model_whose_test_set_was_a_file_trains_on_all_records():
    old = api.fit(api.load_corpus(OLD, test=NEW, verbose=False), "popularity", verbose=False)
    assert old.update([*OLD, *NEW], verbose=False).tagger.exposure.n_documents == len(OLD) + len(
        NEW
    )


def test_the_label_set_is_kept_unless_another_is_given(catalogue_model, tmp_path, capsys):
    file = toy.write_jsonl(tmp_path / "all.jsonl", catalogue.records(300, seed=0))
    xmtc("update", catalogue_model, file, "-o", model := tmp_path / "model", "model.nearest=0")
    assert "none is left to compare on" in capsys.readouterr().err
    [found] = Tagger.load(model).predict(["topic4word0"], top_k=1, language="de")
    assert (found["labels"], found["names"]) == ([catalogue.IDS["tea"]], [catalogue.AWKWARD])

    (label_set := tmp_path / "fewer.txt").write_text("bread\nrice\ncocoa\n")
    xmtc("update", model, file, "--label-set", label_set, "-o", model)
    [found] = Tagger.load(model).predict(["topic4word0 cocoa"], top_k=9)
    assert "cocoa" in found["labels"]
    assert set(found["labels"]) <= {"bread", "rice", "cocoa"}


def test_a_network_is_trained_again_with_its_trainers_settings():
    corpus = api.load_corpus(OLD, verbose=False)
    old = api.fit(corpus, "cnnkim", {"filters": 4}, trainer={"max_epochs": 1}, verbose=False)
    new = old.update([*OLD, *NEW], verbose=False).tagger
    assert (new.recipe["training"]["epochs"], new.method.settings) == (1, old.method.settings)
    assert "wine" in new.label_names


def test_a_model_whose_validation_set_was_a_file_still_gets_a_threshold():
    old = api.fit(
        api.load_corpus(OLD, val=NEW, val_fraction=0, verbose=False), "knn", verbose=False
    )
    new = old.update([*OLD, *NEW], verbose=False).tagger
    assert new.predict(["topic1word0 topic1word1"], threshold="auto")[0]["labels"] == ["bread"]


def test_a_model_whose_encoders_folder_is_gone_takes_its_own_copy(tiny_encoder, tmp_path):
    encoder, corpus = (
        shutil.copytree(tiny_encoder, tmp_path / "encoder"),
        api.load_corpus(OLD, verbose=False),
    )
    old = api.fit(corpus, "knn", features="encoder", encoder=encoder, verbose=False)
    shutil.rmtree(encoder)
    twice = old.update(OLD, verbose=False).tagger.update(OLD, verbose=False).tagger
    for ours, theirs in zip(twice.predict(TEXTS), old.predict(TEXTS), strict=True):
        assert ours["scores"] == pytest.approx(theirs["scores"], abs=1e-4)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_of_training_gives_way_to_a_file_in_unicode(encoding, write):
    def table(name, records, encoding):
        rows = (
            [r["text"].replace("topic", "тема"), r["labels"][0].replace("è", "e")] for r in records
        )
        return write(name, as_csv([["text", "labels"], *rows]).encode(encoding))

    first, later = table("a.csv", OLD, "cp1251"), table("b.csv", NEW, encoding)
    old = api.fit(api.load_corpus(first, encoding="cp1251", verbose=False), "knn", verbose=False)
    assert old.evaluate(later, verbose=False).metrics["P@1"] > 0.6
    words = old.update([first, later], verbose=False).tagger.featuriser.words
    assert "тема7word0" in words
    assert all(word.startswith(("тема", "filler")) for word in words)


def test_it_warns_if_the_old_records_are_not_given(capsys):
    old = api.fit(api.load_corpus(OLD, test_fraction=0, verbose=False), "popularity", verbose=False)
    old.update([record for record in NEW if "tea" not in record["labels"]])
    printed = capsys.readouterr().err
    assert f"of the old model's {len(OLD)} records are not in these files" in printed
    assert "the new one will not give: 1, such as 'tea'" in printed


def test_what_cannot_be_done_is_refused_before_any_training(
    released, catalogue_model, files, tmp_path, trainings
):
    output = ["-o", tmp_path / "new"]
    for arguments, message in [
        ([released / "knn", files[0], *output], "older version of xmtc, which kept no recipe"),
        ([catalogue_model, files[0], "-o", tmp_path], "holds something other than a model"),
        ([catalogue_model, tmp_path / "none.csv", *output], "no such file"),
        ([catalogue_model, "seed=1", *output], "name the tagged files"),
        ([catalogue_model, files[0], "-o", files[0] / "new"], "is no folder to write in"),
        ([catalogue_model, files[1], "-o", catalogue_model], "another --output than the old"),
        ([released / "knn", files[0], "-o", released / "knn/model"], "a run keeps its own model"),
        ([catalogue_model, files[0], "dataset.train=x", *output], "without dataset.train="),
        ([catalogue_model, files[0], "sed=1", *output], "Did you mean seed"),
        ([catalogue_model, files[0], "model=knn", *output], "cannot change model"),
        ([catalogue_model, files[0], "seed.x=1", *output], "seed"),
    ]:
        with pytest.raises(SystemExit, match=message):
            xmtc("update", *arguments)
    with pytest.raises(XmtcError, match="kept no recipe"):
        Tagger.load(released / "knn").audit(OLD)
    assert not trainings
    assert not (tmp_path / "new").exists()
