import pytest

from xmtc.support.machine import job_environment

WAITING = {"OMP_WAIT_POLICY": "active", "GOMP_SPINCOUNT": "5", "KMP_BLOCKTIME": "7"}


@pytest.fixture(autouse=True)
def _nothing_set(monkeypatch):
    for name in WAITING:
        monkeypatch.delenv(name, raising=False)


def test_idle_threads_spin_only_briefly():
    variables = job_environment(3)
    assert variables["OMP_NUM_THREADS"] == "3"
    assert 0 < int(variables["GOMP_SPINCOUNT"]) < 300_000  # The latter is OpenMP's default.


@pytest.mark.parametrize(("name", "value"), WAITING.items())
def test_the_users_own_way_of_waiting_is_left_alone(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert not job_environment(3).keys() & WAITING.keys()
