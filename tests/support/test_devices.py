"""These tests cover machines whose GPU torch cannot use, by simulating what torch says of them."""

import re

import pytest
import torch

from tests.helpers import toy
from tests.helpers.gpus import pretend_gpus
from tests.helpers.jobs import jobs_in_this_process, predict, results, xmtc
from xmtc.support import devices


@pytest.mark.parametrize(
    ("machine", "device", "problem"),
    [
        ({}, "cuda", None),
        ({"capability": (13, 0)}, "cuda", None),
        ({"driver_works": False}, "cpu", "needs CUDA 13.0.*too old.*README"),
        ({"name": "V100", "capability": (7, 0)}, "cpu", "no kernels for the V100 .*7.0.*README"),
        ({"count": 0, "driver_works": False}, "cpu", None),
    ],
)
def test_auto_takes_only_a_usable_gpu(monkeypatch, machine, device, problem):
    pretend_gpus(monkeypatch, **machine)
    assert devices.choose("auto") == device
    assert re.search(problem, devices.gpu_problem()) if problem else devices.gpu_problem() is None


def test_a_cpu_build_beside_a_driver_is_a_problem_unless_the_gpus_are_hidden(monkeypatch, write):
    pretend_gpus(monkeypatch, count=0, driver_works=False)
    monkeypatch.setattr(torch.version, "cuda", None)
    write("bin/nvidia-smi", "").chmod(0o755)
    monkeypatch.setenv("PATH", str(write("bin/other", "").parent))
    assert "built without CUDA" in devices.gpu_problem()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert devices.gpu_problem() is None


@pytest.mark.filterwarnings("ignore:GPU available but not used")
def test_a_job_names_its_device_and_warns_of_an_unusable_gpu(
    toy_job, tmp_path, write, monkeypatch, capsys
):
    def printed(*job):
        with jobs_in_this_process():
            xmtc("run", *toy_job, *job)
        return capsys.readouterr().err

    pretend_gpus(monkeypatch, driver_works=False)
    network, warning = [*toy.SMALL_NETWORK, "trainer.max_epochs=1"], "warning: the GPU cannot be"
    lines = printed(*network)
    assert warning in lines
    assert re.search(r"Training on cpu \(.*\), with 1 thread\n", lines)
    assert results(tmp_path / "out")[0]["hardware"]["devices"] == [devices.describe("cpu")]
    assert "it ran on the CPU, since the GPU could not be used" in printed(*network)

    [model], new = tmp_path.glob("out/*/model"), write("new.txt", "topic1word0")
    for device in ("auto", "cpu"):
        predict(model, new, "--device", device)
        assert (warning in capsys.readouterr().err) == (device == "auto")
    for job in (["model=popularity"], [*network, "trainer.accelerator=cpu"]):
        lines = printed(*job)
        assert "Training on cpu" in lines
        assert warning not in lines


@pytest.mark.parametrize(
    ("machine", "line"),
    [({"count": 2}, "Device cuda:1 (NVIDIA L4)"), ({"driver_works": False}, "GPU cannot be used")],
)
def test_version_names_torch_cuda_and_the_devices(monkeypatch, capsys, machine, line):
    from xmtc.cli import main

    pretend_gpus(monkeypatch, **machine)
    with pytest.raises(SystemExit, match="0"):
        main(["run", "--version"] if "count" in machine else ["--version"])
    printed = capsys.readouterr().out
    assert re.match(r"xmtc \d+\.\d+", printed)
    for part in (f"torch {torch.__version__}", "CUDA 13.0", "Device cpu", line):
        assert part in printed
