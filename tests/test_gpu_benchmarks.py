"""These tests run the parts of `make gpu` at a toy size, on the pretend GPU."""

import json
import sys

import pytest
import torch

from benchmarks.gpu import __main__ as command
from benchmarks.gpu import cases, measuring
from tests.helpers.pretend_gpu import pretend_gpu

TOY = measuring.REHEARSAL._replace(gpu=measuring.REHEARSAL.gpu._replace(device="cuda"))


def test_without_a_gpu_it_refuses_at_once(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(command, "run", lambda *_: pytest.fail("it started a process"))
    monkeypatch.setattr(sys, "argv", ["gpu"])
    with pytest.raises(SystemExit, match="this needs a GPU, but "):
        command.main()


def test_the_record_has_the_ratios_the_machine_and_what_ran_out_of_time(tmp_path, monkeypatch):
    def run(arguments, seconds):
        """Answer for pytest, and measure two of the benchmarks in this process."""
        if "pytest" in arguments:
            return "finished", "a.py::test_b[c d] PASSED [ 50%]\na.py::test_e SKIPPED (needs 2)\n"
        if (name := arguments[2]) not in ("transformer", "plain-0.05"):
            return "ran out of time", ""
        found = measuring.measure(cases.CASES[name], TOY, arguments[3])
        return "finished", "".join(f"{cases.FIGURES}{json.dumps(each)}\n" for each in found)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(command, "run", run)
    monkeypatch.setattr(command, "RECORDS", tmp_path)
    monkeypatch.setattr(sys, "argv", ["gpu"])
    with pretend_gpu(), pytest.raises(SystemExit, match="bowcnn ran out of time"):
        command.main()

    text = (tmp_path / "pretend-gpu.json").read_text()
    record = json.loads(text)
    assert (record["hardware"]["gpus"], "cuda" in record["versions"]) == (["Pretend GPU"], True)
    assert record["tests"]["outcomes"] == {"a.py::test_b[c d]": "passed", "a.py::test_e": "skipped"}
    rows = [line.strip("|").split("|") for line in record["output"] if line.startswith("| `")]
    measured = [cells[0].strip() for cells in rows if all(cell.strip() for cell in cells)]
    assert (measured, len(rows)) == (["`transformer`", "`xmlcnn`"], len(cases.CASES))
    ours, plain = record["benchmarks"]["plain-0.05"]["variants"].values()
    assert f" {ours['peak_bytes'] / plain['peak_bytes']:.2f} " in rows[-2]


def test_a_process_is_ended_when_its_time_is_up():
    assert command.run(["-c", "import time; time.sleep(600)"], 0.1)[0] == "ran out of time"
    assert command.run(["-c", "print('never')"], -1) == ("ran out of time", "")
    assert command.run(["-c", "exit('why')"], 60) == ("failed", "why\n")
