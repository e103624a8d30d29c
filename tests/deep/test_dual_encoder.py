"""These tests check the dual encoder's loss and negatives, and the labels that it never saw."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import predict
from xmtc.deep import dual_encoder
from xmtc.deep.datamodule import SimilarLengths
from xmtc.deep.training.clusters import balanced_clusters
from xmtc.errors import InputError, SettingError
from xmtc.layers.label_vectors import LabelVectors, decoupled_softmax

# No training document has this label, or the words of its name.
NEW, NAME = "topic seven", "topic7word0 topic7word1 topic7word2 topic7word3"
ABOUT_IT = "topic7word1 filler3 topic7word2 topic7word0"


@pytest.fixture(scope="module")
def records():
    return [record for record in toy.records(200, seed=0) if "wine" not in record["labels"]]


@pytest.fixture(scope="module")
def fit(records, tiny_encoder):
    def fit(settings=None, label_set=None, **trainer):
        corpus = xmtc.load_corpus(records, label_set=label_set, test_fraction=0, verbose=False)
        options = {"trainer": {"max_epochs": 4} | trainer, "threads": 1, "verbose": False}
        settings = {"batch_size": 16} | (settings or {})
        return xmtc.fit(corpus, "dual_encoder", settings, encoder=tiny_encoder, **options)

    return fit


@pytest.fixture(scope="module")
def tagger(fit):
    return fit()


@pytest.fixture
def label_set(write):
    rows = [f"{topic},{topic}" for topic in toy.TOPICS[:-1]]
    return write("labels.csv", "\n".join(["id,name", *rows, f"{NEW},{NAME}"]))


@pytest.fixture
def steps(monkeypatch):
    """Return a list that gets each step's pool of label ids, and its true labels."""
    loss, steps = LabelVectors.loss, []

    def noting(head, pool, target, documents):
        steps.append((pool.labels.tolist(), target.indices()[1].tolist()))
        return loss(head, pool, target, documents)

    monkeypatch.setattr(LabelVectors, "loss", noting)
    return steps


def test_true_labels_do_not_compete_in_the_decoupled_softmax():
    logits = torch.tensor([[2.0, -1.0, 0.5, 3.0], [1.0, 0.0, 4.0, 0.0], [1.0, 2.0, 3.0, 4.0]])
    found = decoupled_softmax(logits, torch.tensor([0, 0, 1]), torch.tensor([0, 3, 1]))
    first = [-logits[0, [true, 1, 2]].log_softmax(0)[0] for true in (0, 3)]
    torch.testing.assert_close(found, sum(first) / 2 - logits[1].log_softmax(0)[1])


def test_gradient_caching_gives_the_weights_of_a_plain_backward_pass(fit, monkeypatch, steps):
    monkeypatch.setattr(dual_encoder, "_CPU_PART_TOKENS", 8)
    plain = fit({"sampled_labels": None}, max_steps=3)
    monkeypatch.setattr(dual_encoder, "_KEPT_TOKENS", 0)
    cached = fit({"sampled_labels": None}, max_steps=3)
    assert [pool for pool, _ in steps] == [list(range(7))] * 6
    torch.testing.assert_close(*(each.method.network.state_dict() for each in (plain, cached)))


def test_hard_negatives_are_the_false_labels_that_score_highest(tagger):
    network = tagger.method.network
    documents, true = network.output.vectors[:1], torch.tensor([0])
    nearest = (documents @ network.output.vectors.T)[0].argsort(descending=True)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(network, "hard_among", 3)
        patched.setattr(network, "hard_negatives", 3)
        found = network._hard_negatives(documents, torch.tensor([0]), true)
    assert (nearest[0], sorted(found.tolist())) == (0, sorted(nearest[1:3].tolist()))


def test_a_pool_has_only_a_few_labels_for_each_document(fit, steps):
    fit({"batch_size": 2, "positives": 1, "hard_negatives": 0, "sampled_labels": 1}, max_steps=20)
    assert all(len(pool) <= 3 and set(pool) & set(true) for pool, true in steps)
    assert any(set(true) - set(pool) for pool, true in steps)


def test_batches_are_made_of_clusters_of_similar_documents():
    rng = np.random.default_rng(0)
    places = rng.permutation(np.repeat(np.arange(8), 4))
    vectors = np.column_stack([np.cos(places / 4), np.sin(places / 4)])
    clusters = balanced_clusters(vectors, 4, seed=0)
    assert len(set(zip(clusters, places, strict=True))) == len(set(clusters)) == 8
    ranks = [
        list(SimilarLengths(np.ones(32), 8, 0, (rank, 2), clusters=clusters)) for rank in (0, 1)
    ]
    assert [len(set(clusters[rows])) for batches in ranks for rows in batches] == [2] * 4
    assert sorted(np.ravel(ranks)) == list(range(32))


def test_it_ranks_a_label_of_the_label_set_that_training_never_scored(fit, label_set, steps):
    tagger = fit(label_set=label_set)
    assert max(label for pool, _ in steps for label in pool) == 6
    assert tagger.predict([ABOUT_IT])[0]["labels"][0] == NEW


def test_a_label_that_is_added_later_scores_as_one_of_the_label_set(
    fit, tagger, label_set, write, tmp_path
):
    [expected] = fit(label_set=label_set).predict([ABOUT_IT])
    grown = tagger.with_labels({NEW: NAME, "tea": "a label that it has already"})
    grown.save(tmp_path / "grown")
    tagger.save(tmp_path / "before")
    texts = write("new.txt", ABOUT_IT)
    for [found] in (
        grown.predict([ABOUT_IT]),
        predict(tmp_path / "grown", texts),
        predict(tmp_path / "before", texts, "--add-labels", label_set),
    ):
        assert (found["labels"], found["names"]) == (expected["labels"], expected["names"])
        assert found["scores"] == pytest.approx(expected["scores"], rel=1e-3)
    assert NEW not in tagger.predict([ABOUT_IT], top_k=9)[0]["labels"]
    assert tagger.with_labels([]).predict([ABOUT_IT]) == tagger.predict([ABOUT_IT])


@pytest.mark.parametrize("given", ["no file", [""], [7], [["a"]], {"a": None}, {"a": ["b", 3]}])
def test_new_labels_must_be_text(tagger, given):
    with pytest.raises(InputError, match=r"is no file|must be strings"):
        tagger.with_labels(given)


def test_a_series_gives_labels_or_their_names_and_a_whole_table_is_refused(tagger):
    table = pd.DataFrame({"id": ["G1"], "name": ["green"]})
    for given, name in [(table["id"], "G1"), (table.set_index("id")["name"], "green")]:
        grown = tagger.with_labels(given)
        assert (grown.label_names[-1], (grown.label_captions or ["G1"])[-1]) == ("G1", name)
    for given in (table, 42):
        with pytest.raises(InputError, match="give the new labels as a list"):
            tagger.with_labels(given)


def test_a_new_label_with_the_name_of_a_known_one_is_taken_for_it_with_a_warning(tagger, caplog):
    assert tagger.with_labels({"G123": "tea"}).label_names == tagger.label_names
    assert "'G123' for 'tea'" in caplog.text


def test_a_known_label_that_was_not_ranked_is_encoded_by_its_name(tagger):
    names = tagger.label_names
    knowing = replace(
        tagger,
        label_names=[*names, "L7"],
        label_captions=[*names, NAME],
        display=None,
        exposure=None,
    )
    assert knowing.with_labels(["L7"]).predict([ABOUT_IT])[0]["labels"][0] == "L7"


def test_a_precision_that_casts_the_encoders_weights_is_refused(fit):
    with pytest.raises(SettingError, match="weights keep 32 bits"):
        fit(precision="64-true")


def test_another_model_says_that_it_cannot_take_new_labels(records):
    tagger = xmtc.fit(xmtc.load_corpus(records, verbose=False), "popularity", verbose=False)
    with pytest.raises(SettingError, match="model=dual_encoder takes new labels"):
        tagger.with_labels(["wine"])
