"""Run the GPU tests and benchmarks within ten minutes, and write a record of their figures.

    python -m benchmarks.gpu                            # what `make gpu` runs
    python -m benchmarks.gpu --rehearse --out cpu.json  # tries the benchmarks on the CPU

Nothing is downloaded. The tests and each benchmark have a process of their own, which is ended
when its time is up. The record then says so, and the command fails, as it does for a failed test.
"""

import json
import os
import re
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import monotonic
from typing import Any

from benchmarks.gpu import cases
from xmtc.support import devices, machine

ROOT = Path(__file__).parents[2]
RECORDS = ROOT / "benchmarks/gpu/records"

# These are the limits in seconds. The first leaves time to start, and to write the record.
_IN_ALL, _FOR_TESTS, _FOR_A_BENCHMARK = 570, 300, 90
_OUT_OF_TIME = "ran out of time"


def parse_arguments() -> Namespace:
    parser = ArgumentParser(
        "python -m benchmarks.gpu", description=__doc__, formatter_class=RawDescriptionHelpFormatter
    )
    option = parser.add_argument
    option(
        "--out",
        type=Path,
        metavar="FILE",
        help="the record (default: benchmarks/gpu/records/NAME.json, with the GPU's name)",
    )
    option("--rehearse", action="store_true", help="let the CPU stand in for the GPU; needs --out")
    options = parser.parse_args()
    if options.rehearse and not options.out:
        parser.error("a rehearsal has no figures of a GPU, so give it a file of its own with --out")
    return options


def run(arguments: list[Any], seconds: float) -> tuple[str, str]:
    """Run Python for at most so long, and return how it ended and what it printed."""
    if seconds <= 0:
        return _OUT_OF_TIME, ""
    offline = {"HF_HUB_OFFLINE": "1", "WANDB_MODE": "disabled", "PYTHONUNBUFFERED": "1"}
    with TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=ROOT,
            env=os.environ | machine.job_environment(machine.usable_cores()) | offline,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            ending = "failed" if process.wait(seconds) else "finished"
        except subprocess.TimeoutExpired:
            ending = _OUT_OF_TIME
        finally:
            with suppress(ProcessLookupError):  # The group also holds any jobs that it started.
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        return ending, log.read()


def run_tests(seconds: float) -> dict[str, Any]:
    """Run the tests that have the marker `gpu`, and return the outcome of each."""
    ending, printed = run(["-m", "pytest", "-m", "gpu", "-v", "--color=no", "--tb=short"], seconds)
    print(printed, flush=True)
    outcomes = re.findall(r"^(\S+::.+?) (PASSED|FAILED|ERROR|SKIPPED)\b", printed, re.MULTILINE)
    return {"status": ending, "outcomes": {name: outcome.lower() for name, outcome in outcomes}}


def run_benchmark(name: str, scratch: Path, rehearse: bool, seconds: float) -> dict[str, Any]:
    """Run one benchmark, and return the figures of as many of its variants as finished."""
    flags = ["--rehearse"] if rehearse else []
    ending, printed = run(["-m", "benchmarks.gpu.measuring", name, scratch, *flags], seconds)
    if ending == "failed":
        print(printed, flush=True)
    lines = re.findall(rf"^{cases.FIGURES}(.+)\n", printed, re.MULTILINE)
    return {"status": ending, "variants": dict(map(json.loads, lines))}


def software() -> dict[str, Any]:
    import torch

    of_gpu = {"cuda": torch.version.cuda, "cudnn": torch.backends.cudnn.version()}
    describe = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    return {"commit": commit, "versions": machine.versions() | of_gpu}


def main() -> None:
    deadline, options = monotonic() + _IN_ALL, parse_arguments()
    gpus = [] if options.rehearse else devices.usable_gpus()
    if not (gpus or options.rehearse):
        sys.exit(f"error: this needs a GPU, but {devices.gpu_problem() or 'torch finds none'}")
    path = options.out or RECORDS / f"{re.sub(r'[^a-z0-9]+', '-', gpus[0].lower())}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    hardware = {"gpus": gpus, "cpu": machine.hardware()["cpu"], "cores": machine.usable_cores()}
    record = {"hardware": hardware, **software()}

    parts = {}
    if gpus:
        print(f"Testing on {', '.join(gpus)}, for at most {_FOR_TESTS} s", flush=True)
        parts["tests"] = record["tests"] = run_tests(min(_FOR_TESTS, deadline - monotonic()))
    benchmarks = {}
    with TemporaryDirectory() as scratch:
        for name in cases.CASES:
            print(f"Measuring {name}", flush=True)
            seconds = min(_FOR_A_BENCHMARK, deadline - monotonic())
            benchmarks[name] = run_benchmark(name, Path(scratch), options.rehearse, seconds)
    record |= {"benchmarks": benchmarks, "output": cases.tables(benchmarks)}
    path.write_text(json.dumps(record, indent=2) + "\n", "utf-8")
    print("", *record["output"], "", f"Wrote {path}", sep="\n")

    endings = {name: part["status"] for name, part in (parts | benchmarks).items()}
    if problems := [f"{name} {ending}" for name, ending in endings.items() if ending != "finished"]:
        sys.exit(f"error: {'; '.join(problems)}")


if __name__ == "__main__":
    main()
