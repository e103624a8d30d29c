from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from hydra import compose as compose_raw
from hydra import initialize_config_module
from hydra_plugins.hydra_submitit_launcher.config import SlurmQueueConf
from omegaconf import OmegaConf

from tests.helpers.jobs import compose, results, run_py
from xmtc.errors import SettingError
from xmtc.runs.launching import placement
from xmtc.runs.launching.resources import requests_of
from xmtc.support import machine

SLURM = asdict(SlurmQueueConf())


@pytest.mark.parametrize(
    "launcher",
    [["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"], ["hydra/launcher=submitit_local"]],
    ids=["joblib", "submitit"],
)
def test_a_parallel_grid_shares_its_data_and_survives_a_failure(
    launcher, own_model, toy_job, tmp_path
):
    job = [*toy_job, "threads=null", f"cache_dir={tmp_path}"]  # The launcher shares out the cores.
    done = run_py("-m", *own_model, "model.act=die,well", *launcher, *job)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "error: 1 of 2 jobs failed")
    by_status = {result["status"]: result for result in results(tmp_path / "out")}
    assert by_status.keys() == {"finished", "failed"}
    assert (
        f"{100 * by_status['finished']['metrics']['P@1']:.2f}"
        in done.stdout.partition("All jobs")[2]
    )
    assert len([path for path in (tmp_path / "prepared").iterdir() if path.is_dir()]) == 1
    if "joblib" in launcher[0]:
        assert by_status["finished"]["training"]["threads"] == max(1, machine.usable_cores() // 2)


def test_parallel_jobs_never_share_a_gpu_and_cpu_models_hold_none(tmp_path, monkeypatch):
    monkeypatch.setattr(placement, "visible_gpus", lambda: ["4", "5", "7"])
    launcher = OmegaConf.create({"n_jobs": 4})
    one, two, cpu = compose(), compose("trainer.devices=2"), compose("model=fastxml")

    def gpus(config):
        with placement.placed(config, launcher, tmp_path) as place:
            return place.environment.get("CUDA_VISIBLE_DEVICES")

    with ThreadPoolExecutor() as pool:
        with placement.placed(two, launcher, tmp_path):
            assert (gpus(one), gpus(cpu)) == ("7", None)
            assert gpus(compose("model=ensemble")) == gpus(compose("model=knn", "features=both"))
            assert gpus(compose("model=ensemble")) == "7"
            assert gpus(compose("model=ensemble", "trainer.accelerator=cpu")) is None
            waiting = pool.submit(gpus, two)
            with pytest.raises(TimeoutError):
                waiting.result(timeout=0.5)
        assert len(set(waiting.result().split(","))) == 2


@pytest.mark.parametrize("n_gpus", [1, 4])
def test_a_serial_sweep_says_once_how_to_use_several_gpus(tmp_path, monkeypatch, caplog, n_gpus):
    monkeypatch.setattr(placement, "visible_gpus", lambda: list(map(str, range(n_gpus))))
    with caplog.at_level("INFO", "xmtc"):
        for model in ("xmlcnn", "cnnkim"):
            with placement.placed(compose(f"model={model}"), OmegaConf.create(), tmp_path):
                pass
    assert caplog.text.count("hydra/launcher=joblib hydra.launcher.n_jobs=4") == (n_gpus == 4)


def requests(*overrides, **launcher):
    with initialize_config_module("xmtc.conf", version_base="1.3"):
        config = compose_raw("config", list(overrides), return_hydra_config=True)
    asked = requests_of(config, SLURM | launcher, SLURM)
    return {key: value for key, value in asked.items() if value != SLURM[key]}


def test_each_model_asks_slurm_for_what_it_needs():
    grid = ["trainer.devices=4", "trainer.num_nodes=2", "+resources.baselines.partition=cpu"]
    grid += ["+resources.sleec.mem_gb=64"]
    assert requests(*grid) == {"gpus_per_node": 4, "nodes": 2, "max_num_timeout": 10}
    on_partition = {"partition": "cpu", "max_num_timeout": 10}
    assert requests(*grid, "model=knn", gres="gpu:a100:4") == on_partition
    assert requests(*grid, "model=sleec") == on_partition | {"mem_gb": 64}
    assert requests(gres="gpu:a100:1") == {"gres": "gpu:a100:1", "max_num_timeout": 10}
    on_cpus = requests("trainer.accelerator=cpu", "threads=8")
    assert on_cpus == {"cpus_per_task": 8, "max_num_timeout": 10}
    with pytest.raises(SettingError, match="got memory"):
        requests("+resources.networks.memory=1")


@pytest.mark.parametrize("model", ["model=ensemble", "model=knn features=encoder"])
def test_an_encoder_gets_a_gpu_from_a_cluster_that_is_known_to_have_them(model):
    job, usual = [*model.split(), "+resources.baselines.partition=cpu"], {"max_num_timeout": 10}
    assert requests(*job) == usual | {"partition": "cpu"}
    job += ["+resources.networks.partition=gpu"]
    assert requests(*job) == usual | {"partition": "gpu", "gpus_per_node": 1}
    assert requests(*job, "trainer.accelerator=cpu") == usual | {"partition": "cpu"}
