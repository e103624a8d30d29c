"""These tests check how a job divides a user's records, and what it reports of them."""

from tests.helpers import toy
from tests.helpers.jobs import compose, finished


def test_untagged_records_are_counted_and_left_out(table_run):
    result = table_run.read_result()
    data = result["data"]
    assert (data["untagged"], data["train"] + data["val"] + data["test"]) == (7, 309)
    assert result["warnings"] == ["untagged records left out of training: 7"]
    assert "labels from 'Fach Gebiet', separated by semicolons" in data["layout"]
    assert result["metrics"]["MicroF1"] > 0.9
    assert 0 < result["threshold"] < 1


def test_a_validation_file_is_used_as_it_is(toy_job, write):
    val = toy.write_jsonl(write("val", ""), toy.records(33, seed=5))
    job = [*toy_job, "model=knn", f"dataset.val={val}"]
    assert [finished(*job).read_result()["data"][part] for part in ("train", "val")] == [240, 33]
    assert len(compose(*job).load_corpus().merged().train) == 273
