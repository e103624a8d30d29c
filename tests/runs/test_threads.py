"""The number of threads makes another run only for a job whose times matter."""

import pytest

from tests.helpers.jobs import compose, finished, jobs_in_this_process, results, xmtc
from xmtc.runs.identity import trials_folder
from xmtc.runs.launching.hydra_app import _grid
from xmtc.runs.launching.process import locate


@pytest.fixture
def job(toy_job):
    with jobs_in_this_process():
        yield ["model=popularity", *(o for o in toy_job if not o.startswith("threads="))]


def states(*arguments):
    return xmtc("run", "--dry-run", *arguments).strip().splitlines()[0]


def threads_of_runs(tmp_path):
    return sorted(result["training"]["threads"] for result in results(tmp_path / "out"))


def test_other_threads_find_the_finished_run_and_say_how_to_time_it(job, tmp_path, capsys):
    finished(*job, "threads=1")
    assert states(*job, "threads=2") == "0 to do, 1 done, 0 impossible"
    xmtc("run", *job, "threads=2")
    assert "threads=1; to time it with threads=2, add timed=true" in capsys.readouterr().err
    assert threads_of_runs(tmp_path) == [1]
    xmtc("run", *job, "threads=2", "timed=true")
    assert threads_of_runs(tmp_path) == [1, 2]


def test_a_sweep_over_threads_has_a_run_for_each_which_serve_a_plain_job(job, tmp_path, capsys):
    xmtc("run", "-m", *job, "threads=1,2")
    assert threads_of_runs(tmp_path) == [1, 2]
    assert states("-m", *job, "threads=range(1,4)") == "1 to do, 2 done, 0 impossible"
    assert states(*job, "threads=3") == "0 to do, 1 done, 0 impossible"
    xmtc("run", *job, "threads=3")
    assert "finished already" in capsys.readouterr().err
    xmtc("run", *job, "threads=3", "force=true")
    assert threads_of_runs(tmp_path) == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "timed"),
    [
        (["threads=1", "seed=0,1"], [False, False]),
        (["threads=1,2", "timed=false"], [False, False]),
        (["experiment=cores"], [True, True]),
        (["experiment=cores", "threads=1"], [False]),
    ],
)
def test_a_sweep_is_timed_only_if_it_varies_the_threads(write, arguments, timed):
    experiment = "# @package _global_\nhydra: {sweeper: {params: {threads: '1,2'}}}"
    folder = write("conf/experiment/cores.yaml", experiment).parents[1]
    jobs = _grid([*arguments, f"--config-dir={folder}"])
    assert [config.settings.timed for config, _ in jobs] == timed


def test_other_threads_have_the_same_checkpoints_and_trials(job):
    one, two, timed = (
        compose(*job, "model=knn", "tune.trials=2", *more)
        for more in (["threads=1"], ["threads=2"], ["threads=2", "timed=true"])
    )
    assert locate(one) == locate(two) != locate(timed)
    assert trials_folder(one) == trials_folder(two) == trials_folder(timed)


def test_an_experiment_that_reports_times_has_a_run_for_each_number_of_threads(job):
    experiment = ["experiment=liu2017_main", *job, "model=fastxml"]
    given = ([], ["threads=1"], ["threads=2"], ["threads=null"])
    names = [locate(compose(*experiment, *threads))[0].path.name for threads in given]
    assert [name.split("-")[2] for name in names] == [f"threads_{n}" for n in (1, 1, 2, "all")]
    assert names[0] == names[1]
