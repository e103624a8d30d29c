"""This script measures how many documents of `tib` the networks process in a second.

speed: Train and rank with each network, with its default settings.
busy:  Train XML-CNN alone and beside one busy process. Alone, it is also compared with OpenMP's own
       way of waiting, in which idle threads spin for much longer than in a job.

The clock leaves out building the network, the first steps, and validation. The word vectors are
random, which saves time and does not change the speed.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from common import argument_parser, print_header, print_row

from xmtc.support import machine

NETWORKS = ["xmlcnn", "cnnkim", "bowcnn", "fasttext"]
_WAITING = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME")


def job_environment() -> dict[str, str]:
    """Return the environment of a job that has all the cores."""
    return os.environ | machine.job_environment(machine.usable_cores())


def spinning_environment() -> dict[str, str]:
    """Return a job's environment, but leave it to OpenMP how idle threads wait."""
    return {name: value for name, value in job_environment().items() if name not in _WAITING}


def rates(
    overrides: Sequence[str],
    steps: int,
    ranks: bool = False,
    environment: Mapping[str, str] | None = None,
) -> dict[str, float]:
    """Return the documents per second in "train" and, if the network `ranks`, in "test"."""
    settings = json.dumps({"overrides": overrides, "steps": steps, "ranks": ranks})
    command = [sys.executable, Path(__file__).with_name("networks_job.py"), settings]
    output = subprocess.check_output(command, env=environment or job_environment())
    return json.loads(output.splitlines()[-1])


@contextmanager
def busy_process() -> Iterator[None]:
    """Keep one core busy."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def speed(common: list[str], options: argparse.Namespace) -> None:
    print_header(["Model", "Documents trained per second", "Documents ranked per second"])
    for name in options.models:
        found = rates([f"model={name}", *common], options.steps, ranks=True)
        print_row([f"`{name}`", f"{found['train']:,.0f}", f"{found['test']:,.0f}"])


def busy(common: list[str], options: argparse.Namespace) -> None:
    def rate(environment: Mapping[str, str] | None = None) -> float:
        return rates(["model=xmlcnn", *common], options.steps, environment=environment)["train"]

    print_header(
        [
            "Round",
            "Spinning",
            "Alone",
            "Beside a busy process",
            "Spinning / alone",
            "Alone / beside",
        ]
    )
    rounds = []
    for number in range(1, options.rounds + 1):
        spinning, alone = rate(spinning_environment()), rate()
        with busy_process():
            beside = rate()
        rounds.append((spinning / alone, alone / beside))
        documents = (f"{each:,.0f}" for each in (spinning, alone, beside))
        print_row([str(number), *documents, *(f"{ratio:.2f}" for ratio in rounds[-1])])
    print_row(
        ["Median", "", "", "", *(f"{median(ratios):.2f}" for ratios in zip(*rounds, strict=True))]
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("benchmark", choices=["speed", "busy"], help="the benchmark to run")
    parser.add_argument("overrides", nargs="*", help="further settings, as for `xmtc run`")
    parser.add_argument("--models", nargs="+", default=NETWORKS, help="the networks for speed")
    parser.add_argument("--steps", type=int, default=100, help="the steps to time (default: 100)")
    parser.add_argument("--rounds", type=int, default=3, help="the rounds of busy (default: 3)")
    options = parser.parse_intermixed_args()
    common = ["dataset=tib", f"data_dir={options.data_dir}"]
    common += ["embeddings=random", *options.overrides]
    {"speed": speed, "busy": busy}[options.benchmark](common, options)


if __name__ == "__main__":
    main()
