"""A timing is the record of one benchmark: the table that it printed, its command and its machine.

`TIMINGS` lists those that the docs show. Their records are in benchmarks/timings.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Self

from benchmarks.common import hardware
from benchmarks.evidence.plan import GLOVE
from benchmarks.evidence.running import Machine
from xmtc.support import machine

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "benchmarks/timings"

# Each command is a script of benchmarks/ with its arguments.
TIMINGS = {
    "xmlcnn-speed": "xmlcnn.py speed",
    "xmlcnn-reuters": f"xmlcnn.py reuters --glove {GLOVE}",
    "networks-speed": "networks.py speed",
    "networks-busy": "networks.py busy",
    "attention": "attention.py",
    "dismec": "dismec.py",
    "fasttext": "fast_text.py",
    "trees-tib": "baselines.py --datasets tib --cold",
    "trees-small": "baselines.py --datasets bibtex delicious rcv1v2_subset reuters cooking",
    "embeddings-bibtex": "baselines.py --datasets bibtex --splits 10 --methods "
    "fastxml pfastrexml sleec exmlds1 leml",
    "embeddings-delicious": "baselines.py --datasets delicious --methods "
    "pecos sleec exmlds1 exmlds2 leml annexml exmlds4",
    "scaling": "scaling.py",
    "full-trees": "scaling.py --shares 1 --models "
    "'label_tree model.trees=3' 'fastxml model.trees=50' pdsparse",
    "full-embeddings": "scaling.py --shares 1 --models sleec exmlds1 exmlds4 annexml",
    "full-leml": "scaling.py --shares 1 --test 5000 --models 'leml model.rounds=8'",
    "wiki500k": "wiki500k.py",  # This reads the three records above.
    "encoding": "encoding.py",
    "unseen": "unseen.py",
    "new-labels": "new_labels.py",
    "neighbours": "neighbours.py",
    "startup": "startup.py 9090e1d --repeats 3",
    "report": "report.py 9090e1d",
    "reading": "reading.py",
    "preparation": "preparation.py",
    "tagging": "tagging.py --counts 1 10000 100000",
    "taggers-archaeology": "taggers.py --datasets archaeology",
    "serving": "serving.py",
    "upkeep": "upkeep.py",
}


class Timing(NamedTuple):
    """A `Timing` holds what a benchmark printed, and how to repeat it."""

    command: str
    commit: str
    hardware: str
    versions: dict[str, str]
    output: list[str]

    @classmethod
    def measure(cls, name: str, here: Machine) -> Self:
        """Run the benchmark of this name. Nothing else should be running on the machine."""
        script, *arguments = map(here.expand, shlex.split(TIMINGS[name]))
        command = [sys.executable, ROOT / "benchmarks" / script, *arguments]
        usage = _output([*command, "--help"])
        for flag, value in {"--data-dir": here.data_dir, "--peers": here.peers}.items():
            command += [flag, str(value)] if flag in usage else []
        commit, output = _output(["git", "describe", "--always", "--dirty"]), _output(command)
        return cls(TIMINGS[name], commit, hardware(), machine.versions(), output.splitlines())

    @classmethod
    def read(cls, name: str) -> Self | None:
        path = FOLDER / f"{name}.json"
        return cls(**json.loads(path.read_text("utf-8"))) if path.exists() else None

    def write(self, name: str) -> None:
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / f"{name}.json").write_text(json.dumps(self._asdict(), indent=2) + "\n", "utf-8")

    def markdown(self) -> str:
        """Return the benchmark's table, with a note of its command and its hardware."""
        note = f"- Printed by `python benchmarks/{self.command}` on {self.hardware}."
        return "\n".join([*self.output, "", note, ""])


def state_of(name: str) -> str:
    """Return why a timing must be measured again, or "" if it need not."""
    if not (timing := Timing.read(name)):
        return "missing"
    return "its command changed" if timing.command != TIMINGS[name] else ""


def _output(command: list) -> str:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.strip()
