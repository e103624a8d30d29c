import pytest

from tests.helpers.jobs import finished
from xmtc.training import history
from xmtc.training.history import History


def test_a_run_records_validation_against_time_for_its_last_fit_alone(toy_job):
    result = finished(*toy_job, "model=label_tree", "tune.trials=2", "refit=true").result
    assert [point["done"] for point in result["history"]] == [1, 2, 3]
    seconds = [point["seconds"] for point in result["history"]]
    assert seconds == sorted(seconds)
    assert result["history"][-1]["P@1"] == pytest.approx(result["val_metrics"]["P@1"], abs=1e-6)


def test_a_resumed_training_goes_on_from_the_last_point_that_it_does_not_repeat(
    tmp_path, monkeypatch
):
    clock, logged = iter(range(0, 1000, 10)), []
    monkeypatch.setattr(history, "perf_counter", lambda: next(clock))

    def train(epochs):
        log = History(logged.append, tmp_path / "history.json", may_write=True)
        for epoch in epochs:
            log({"train/loss": 1.0, "epoch": epoch})
            log({"val/P@1": epoch / 10, "epoch": epoch})
        return [(point["done"], point["seconds"]) for point in log.points]

    assert train([1, 2, 3]) == [(1, 10), (2, 20), (3, 30)]
    assert train([3, 4]) == [(1, 10), (2, 20), (3, 30), (4, 40)]
    assert logged[-2:] == [
        {"train/loss": 1, "epoch": 4},
        {"val/P@1": 0.4, "epoch": 4, "elapsed": 40},
    ]
    assert train([1]) == [(1, 10)]
