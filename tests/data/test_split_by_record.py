"""Under `dataset.split_by=record`, a record's side depends on that record alone."""

import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.tables import as_csv

RECORDS = list(toy.records(400, seed=0))


def load(records, split_by="record", **settings):
    return xmtc.load_corpus(records, split_by=split_by, min_df=1, verbose=False, **settings)


def sides(corpus):
    parts = {"train": corpus.train, "val": corpus.val, "test": corpus.test}
    return {text: side for side, part in parts.items() for text in part.texts}


def on(side, corpus):
    return {text for text, its_side in sides(corpus).items() if its_side == side}


def numbered(numbers):
    return [{"text": f"record {n}", "labels": ["a"]} for n in numbers]


def test_a_grown_file_keeps_every_old_records_side():
    grown = RECORDS[::-1]  # The new records come first, and the old ones in another order.
    assert sides(load(RECORDS[:200])).items() < sides(load(grown)).items()
    assert not sides(load(RECORDS[:200], "random")).items() < sides(load(grown, "random")).items()


def test_the_sides_never_change_between_versions():
    corpus = load(numbered(range(20)))
    assert on("test", corpus) == {f"record {n}" for n in (7, 10, 12, 15, 17)}
    assert on("val", corpus) == {f"record {n}" for n in (2, 4, 8, 11, 14, 16, 18)}


def test_the_parts_have_about_their_shares():
    counts = load(numbered(range(4000)), test_fraction=0.1, val_fraction=0.3).counts
    assert [counts[part] for part in ("test", "val")] == pytest.approx([400, 1080], rel=0.1)


def test_format_labels_case_and_copies_move_nothing(write):
    rows = [[*r["text"].upper().split(" ", 1), "corrected"] for r in RECORDS * 2]
    table = write("records.csv", as_csv([["title", "abstract", "tags"], *rows]))
    corpus = load(table, text_fields=["title", "abstract"])
    found = {" ".join(text.lower().split()): side for text, side in sides(corpus).items()}
    assert (found, corpus.n_test_in_train) == (sides(load(RECORDS)), 0)


def test_the_test_side_follows_only_the_split_and_its_own_fraction():
    test = on("test", load(RECORDS))
    assert on("test", load(RECORDS, val_fraction=0)) == test
    assert on("test", load(RECORDS, test_fraction=0.1)) < test
    assert len(on("test", load(RECORDS, split=2)) & test) < len(test) / 2


def test_the_two_ways_of_splitting_have_different_hashes():
    assert load(RECORDS).source != load(RECORDS, "random").source
    with pytest.raises(xmtc.XmtcError, match=r"^split_by must be .*record"):
        load(RECORDS, "records")


def test_a_part_that_comes_out_empty_stays_empty_and_the_model_still_trains():
    training = on("train", load(RECORDS))
    corpus = load([record for record in RECORDS if record["text"] in training][:20])
    assert [corpus.counts[part] for part in ("train", "val", "test")] == [20, 0, 0]
    assert ["the test set" in w for w in corpus.warnings] == [True, False]
    assert "neither tuned nor calibrated" in corpus.warnings[1]
    tagger = xmtc.fit(corpus, "knn", calibrate=True, refit=True, trials=2, threads=1, verbose=False)
    assert (tagger.decision, tagger.recipe["tuned"]) == (None, {})

    asked_for_none = load(RECORDS, val_fraction=0, test_fraction=0)
    assert asked_for_none.warnings == []
    with pytest.raises(xmtc.XmtcError, match="calibrate needs a validation set"):
        xmtc.fit(asked_for_none, "knn", calibrate=True, verbose=False)


@pytest.mark.parametrize("side", ["test", "val"])
def test_if_all_records_are_held_out_the_error_says_why(side):
    held_out = on(side, load(RECORDS))
    with pytest.raises(xmtc.XmtcError, match=f"none is left for training.* lower {side}_fraction"):
        load([record for record in RECORDS if record["text"] in held_out][:3])
