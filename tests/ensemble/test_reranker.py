"""These tests cover the reranker's parts, and the two presets that are built on it."""

import lightgbm
import numpy as np
import pytest
from scipy.sparse import csr_array

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import compose, finished
from xmtc.data.documents import Documents
from xmtc.data.features.ngrams import Wording
from xmtc.data.features.tokens import tokenise
from xmtc.data.features.words import Words
from xmtc.ensemble.fusion import Fusion
from xmtc.ensemble.reranking.boosting import Forest
from xmtc.ensemble.reranking.folds import newness
from xmtc.ensemble.reranking.mentions import Phrases
from xmtc.ensemble.reranking.naming import Naming
from xmtc.ensemble.reranking.pairs import Pairs
from xmtc.methods.estimator import EstimatorMethod


def made_up_words(n, seed):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list("abcdefghiklmnoprstuvy"), 7)) for _ in range(n)]


def about(names, n, seed):
    """Return records in which one name stands among other words."""
    random, fillers = np.random.default_rng(seed), made_up_words(200, 99)
    return [
        {"text": " ".join(random.permutation([name, *random.choice(fillers, 5)])), "labels": [name]}
        for name in map(str, random.choice(names, n))
    ]


def test_the_forest_gives_what_lightgbm_gives():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2000, 5)).round(1).astype(np.float32)
    is_true = inputs[:, 0] * inputs[:, 1] + random.normal(size=2000) > 1
    settings = {"objective": "binary", "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(inputs, is_true), 20)
    expected = booster.predict(inputs, raw_score=True)
    assert Forest.of(booster.dump_model()).log_odds(inputs) == pytest.approx(expected)


def test_a_name_is_found_word_for_word_and_is_marked_within_a_longer_one():
    names = list(map(tokenise, ["cast iron", "iron", "Fe", "cast iron pan", "?", "東京都"]))
    owners = csr_array(np.eye(5, dtype=np.float32)[[0, 1, 1, 2, 3, 4]])
    wording = Wording.of(names, names)
    phrases = Phrases.of(Documents(wording.features, None, owners, wording=wording))
    texts = ["Cast-iron, or iron (Fe)", "iron cast", "a cast", "iron pan", "私は東京都に住む"]
    every, whole, early = phrases.find(Words.of(map(tokenise, texts)))
    assert every.toarray().tolist() == [
        [1, 3, 0, 0, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 0, 0, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 0, 0, 1],
    ]
    assert whole.toarray()[0].tolist() == [1, 2, 0, 0, 0]
    assert early[0, 0] == 1 > early[4, 4] > 0


def test_a_label_takes_the_best_of_its_names_and_may_have_none():
    naming = Naming(np.array([0, 0, 2]), np.array([0, 2, 2, 3, 3]))
    names = naming.expand(Pairs.of([np.array([[0, 1, -1], [3, 2, 0]])], 4))
    assert names.pairs.labels.tolist() == [0, 1, 0, 1, 2]
    values = np.array([0.1, 0.4, 0.9, 0.3, -0.5])
    assert names.highest(values).tolist() == [0.4, 0, 0.9, -0.5, 0]
    assert names.chooser(values)(np.arange(1, 6)).tolist() == [2, 0, 3, 5, 0]


def test_a_few_unused_labels_count_as_new_and_many_do_not():
    assert newness(np.repeat([3, 0], [100, 5])) == pytest.approx(0.9)
    assert newness(np.repeat([3, 0], [100, 200])) == 0


def test_a_label_without_documents_is_suggested_by_a_synonym_unless_it_is_deprecated(write):
    used, (synonym, old) = made_up_words(40, 0), made_up_words(2, 1)
    rows = [f"{name},{name},," for name in used]
    rows += [f"x:new,Something else,{synonym},", f"x:old,{old},,true"]
    label_set = write("set.csv", "\n".join(["id,label_en,synonyms,deprecated", *rows]))
    corpus = xmtc.load_corpus(about(used, 200, 0), label_set=label_set, test_fraction=0)
    tagger = xmtc.fit(corpus, "reranker", refit=True)
    assert tagger.method.ranker.forest is None  # So few records are too few for trees.
    new, deprecated = tagger.predict([r["text"] for n in (synonym, old) for r in about([n], 1, 5)])
    assert (new["labels"][0], new["names"][0]) == ("x:new", "Something else")
    assert "x:old" not in deprecated["labels"]


def test_trees_rank_if_there_are_enough_examples_and_the_threads_change_nothing(tmp_path):
    corpus = xmtc.load_corpus(about(made_up_words(30, 0), 1400, 0), val_fraction=0)
    settings = {"rounds": 20, "folds": 2, "hidden": 0}
    one, two = (xmtc.fit(corpus, "reranker", settings, threads=n) for n in (1, 2))
    two.save(tmp_path / "model")
    loaded, texts = xmtc.Tagger.load(tmp_path / "model"), list(corpus.test.texts)
    assert len(loaded.method.ranker.forest.roots) == 20
    assert loaded.predict(texts) == one.predict(texts)
    assert xmtc.evaluate(loaded, corpus)["P@1"] > 0.95


def test_the_ranker_learns_only_from_documents_that_the_members_have_not_seen(monkeypatch):
    parts, fit = [], EstimatorMethod.fit

    def noting(self, task):
        parts.append([set(documents.texts) for documents in (task.train, task.val)])
        return fit(self, task)

    monkeypatch.setattr(EstimatorMethod, "fit", noting)
    corpus = xmtc.load_corpus([*toy.records(50, seed=0)] * 3, val_fraction=0, test_fraction=0)
    xmtc.fit(corpus, "reranker", {"held_out": 60})
    sizes = [(len(train), len(held), len(train & held)) for train, held in parts]
    assert sizes == [(40, 10, 0), (40, 10, 0), (50, 0, 0)]


def test_the_fast_preset_trains_on_very_few_records(toy_job, write):
    train = toy.write_jsonl(write("few.jsonl", ""), toy.records(20, seed=0))
    run = finished("experiment=fast_tagger", *toy_job, f"dataset.train={train}")
    assert run.result["metrics"]["P@1"] > run.result["baseline"]["metrics"]["P@1"] - 0.1
    assert not (run.model / "encoder").exists()


def test_the_presets_differ_only_in_the_encoder():
    fast, best = (compose(f"experiment={name}_tagger") for name in ("fast", "best"))
    assert (fast.uses, best.uses) == ({"ngrams"}, {"ngrams", "encoder"})
    assert (
        best.model.changed({"members": fast.model.settings["members"]}).settings
        == fast.model.settings
    )


def test_the_best_preset_takes_the_ensembles_settings(toy_job):
    changes = ["+model.members.tree.trees=2", "model.members.tree.features=tfidf", "model.hidden=0"]
    changes += ["model.members.neighbours.features=tfidf", "+model.members.more={model:ridge}"]
    changes += ["model.shortlist=20", "model.folds=2", "tune.trials=2"]
    run = finished("experiment=best_tagger", *toy_job, *changes)
    assert run.result["config"]["model"]["members"]["tree"]["trees"] == 2
    assert run.result["training"]["members"].keys() == {"tree", "neighbours", "more"}
    assert len(run.result["tuning"]["trials"]) == 2
    assert run.result["metrics"]["P@1"] > 0.9


@pytest.mark.parametrize("member", [{"model": "knn"}, {"model": "single_tree", "beam": 20}])
def test_any_model_can_replace_the_tree_and_k_may_exceed_the_candidates(member):
    corpus = xmtc.load_corpus(about(made_up_words(60, 0), 400, 0), test_fraction=0)
    changes = {f"members.tree.{key}": value for key, value in member.items()}
    few = {"shortlist": 3, "nearest": 0, "label_names": False, "folds": 2, "hidden": 0}
    tagger, texts = xmtc.fit(corpus, "reranker", changes | few), list(corpus.val.texts)[:1]
    [short], [long] = (tagger.predict(texts, top_k) for top_k in (3, 30))
    assert (len(set(long["labels"])), long["labels"][:3]) == (30, short["labels"])
    assert tagger.predict(["机器学习"])[0]["reason"] == "no known word"


def test_a_nearly_constant_signal_may_shift_without_moving_the_scores():
    """Names that no text resembles all have the highest IDF, which grows with the training set."""
    random = np.random.default_rng(0)
    signals = np.column_stack([random.normal(size=500), random.normal(6, 0.003, 500)])
    fusion = Fusion.fit(signals, signals[:, 0] + random.normal(size=500) > 0, 0, 3.0, seed=0)
    assert np.abs(fusion(signals + np.array([0, 0.3])) - fusion(signals)).max() < 0.05
