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


@pytest.mark.parametrize(
    ("again", "lag"),
    [([3, 4], 0), ([3, 4], 15), ([1, 2, 3, 4], 0)],
    ids=["goes on", "its checkpoint's clock lags", "reports all again"],
)
def test_a_resumed_training_keeps_the_points_up_to_its_checkpoint(
    tmp_path, monkeypatch, again, lag
):
    now, logged = [0], []
    monkeypatch.setattr(history, "perf_counter", lambda: now[0])

    def train(steps, restored=0):
        log = History(logged.append, tmp_path, may_write=True)
        for step in steps:
            now[0] += 10 * (step > restored)
            log({"tree": step, "train/loss": 1.0})
            log({"tree": step, "val/P@1": step / 10})
        points = log.points(max(10 * restored - lag, 0))
        return [(point["done"], point["seconds"]) for point in points]

    assert train([1, 2, 3]) == [(1, 10), (2, 20), (3, 30)]
    assert logged[-2:] == [{"tree": 3, "train/loss": 1}, {"tree": 3, "val/P@1": 0.3, "elapsed": 30}]
    (tmp_path / "last.ckpt").touch()
    assert train(again, restored=2) == [(1, 10), (2, 20), (3, 30), (4, 40)]
