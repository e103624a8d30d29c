"""This module has Annif's command train an ensemble of Omikuji and MLLM, and tag records."""

import csv
import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from configparser import ConfigParser
from pathlib import Path
from typing import Any, NamedTuple

from peers.commands import Cost, at_once, in_turn

BONSAI = {"cluster_balanced": False, "cluster_k": 100, "max_depth": 3}


class Settings(NamedTuple):
    """These are the settings of Annif's two back ends, and MLLM's weight in their ensemble."""

    language: str
    omikuji: Mapping[str, Any]
    mllm: Mapping[str, Any]
    mllm_weight: float


class Annif(NamedTuple):
    """`Annif` runs the `command` with so many `cores`, and keeps all its files in `folder`."""

    command: str
    settings: Settings
    cores: int
    folder: Path

    def train(self, records: Sequence[Mapping[str, Any]], label_set: Path) -> Cost:
        """Load the vocabulary, and train both back ends. A plain ensemble needs no training."""
        self._write_projects()
        lines = (f"{_text(r)}\t{' '.join(f'<{uri}>' for uri in r['labels'])}" for r in records)
        self._write("train.tsv", lines)  # Annif reads this format faster than JSON Lines.
        commands = [[self.command, "load-vocab", "subjects", str(self._vocabulary(label_set))]]
        for project in ("omikuji", "mllm"):
            commands.append([self.command, "train", project, "train.tsv", f"--jobs={self.cores}"])
        return in_turn(commands, self.folder)

    def tag(self, records: Sequence[Mapping[str, Any]], k: int) -> tuple[list[list[str]], Cost]:
        """Return each record's best `k` labels.

        `annif index` has no option for several cores, so each core gets a process of its own.
        """
        size = -(-len(records) // self.cores)
        parts = {f"test-{at}": records[at : at + size] for at in range(0, len(records), size)}
        index = [self.command, "index", "ensemble", f"--limit={k}", "--no-include-doc"]
        for name, part in parts.items():
            self._write(f"{name}.tsv", map(_text, part))
        cost = at_once([[*index, f"{n}.tsv", f"--output={n}.jsonl"] for n in parts], self.folder)
        outputs = ((self.folder / f"{name}.jsonl").read_bytes() for name in parts)
        results = (json.loads(line)["results"] for text in outputs for line in text.splitlines())
        return [[subject["uri"] for subject in result] for result in results], cost

    def server(self, port: int) -> list[str]:
        """Return the command that runs its server under gunicorn, with a process for each core."""
        gunicorn = [
            str(Path(self.command).with_name("gunicorn")),
            "annif:create_app()",
            "--preload",
        ]
        options = [f"--workers={self.cores}", "--worker-class=uvicorn.workers.UvicornWorker"]
        config = "--env=ANNIF_CONFIG=annif.default_config.ProductionConfig"
        return [*gunicorn, *options, config, "--timeout=600", f"--bind=127.0.0.1:{port}"]

    def _write_projects(self) -> None:
        language, omikuji, mllm, weight = self.settings
        projects = ConfigParser({"language": language, "vocab": "subjects"})
        sources = {"sources": f"omikuji:{1 - weight},mllm:{weight}"}
        for name, settings in {"omikuji": omikuji, "mllm": mllm, "ensemble": sources}.items():
            projects[name] = {"name": name, "backend": name, **settings}
        with (self.folder / "projects.cfg").open("w", encoding="utf-8") as file:
            projects.write(file)

    def _vocabulary(self, label_set: Path) -> Path:
        """Return a SKOS file as it is, and unpack a CSV file.

        Annif matches names in one language. A subject that lacks that name gets any other it has.
        """
        if not label_set.name.endswith(".csv.gz"):
            return label_set
        column, path = f"label_{self.settings.language}", self.folder / "subjects.csv"
        with (
            gzip.open(label_set, "rt", encoding="utf-8", newline="") as packed,
            path.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(["uri", column])
            for row in csv.DictReader(packed):
                names = [row[column], *(row[key] for key in row if key.startswith("label_"))]
                writer.writerow([row["uri"], next(filter(None, names), row["uri"])])
        return path

    def _write(self, name: str, lines: Iterable[str]) -> None:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def _text(record: Mapping[str, Any]) -> str:
    """Return a record's fields on one line. Each ends a sentence, so that no name spans two."""
    fields = (" ".join(text.split()) for key, text in record.items() if key != "labels")
    return ". ".join(filter(None, fields))
