"""Write a sample of each model that has none in today's format: python -m tests.saved.write_samples

They go into a new archive, since a released archive must never change.
"""

import os
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.helpers import toy
from tests.helpers.encoder import write_encoder
from tests.helpers.jobs import compose, finished
from xmtc.methods.spec import model_names
from xmtc.tagging.saved import FORMAT_VERSION

FOLDER = Path(__file__).absolute().parent
JOB = [
    *("dataset=custom", "dataset.train=train.jsonl", "dataset.test=test.jsonl", "examples=2"),
    *("encoder.name=encoder", "embeddings.dim=4", "trainer.max_epochs=2", "calibrate=true"),
    *("out=out", "data_dir=data", "cache_dir=cache", "wandb.mode=disabled"),
]
SMALL = {"trees": 2, "learners": 2, "dim": 4, "units": 8, "filters": 4, "label_features": 4}
# The last two turn on a part that is saved too.
OWN = {"xmlcnn": {"hidden": 8}, "attention": {"shortlist": 6}, "dual_encoder": {"lr": 0.001}}
# This sample also has the parts that upkeep needs: the cuts, the examples and the label set's file.
PRESETS = {"fast_tagger": "reranker"}


def current_archives():
    return list(FOLDER.glob(f"format-{FORMAT_VERSION}[.-]*zip"))


def models_without_samples():
    sampled = {run.name for path in current_archives() for run in zipfile.Path(path).iterdir()}
    return [name for name in (*model_names(), *PRESETS) if name not in sampled]


def write_samples(archive, names, scratch):
    toy.write_jsonl(scratch / "train.jsonl", toy.records(60, seed=0))
    archive.write(toy.write_jsonl(scratch / "test.jsonl", toy.records(8, seed=1)), "test.jsonl")
    toy.write_jsonl(scratch / "more.jsonl", toy.records(1000, seed=0))
    rows = [f"{topic},{topic},topic{n}word0,tea" for n, topic in enumerate([*toy.TOPICS, "new"])]
    (scratch / "labels.csv").write_text("\n".join(["id,label_en,label_de,broader", *rows]), "utf-8")
    write_encoder(scratch / "encoder")
    for name in names:
        choice = f"experiment={name}" if name in PRESETS else f"model={name}"
        settings = compose(choice).model.settings
        small = SMALL | OWN.get(name, {})
        changes = [f"model.{key}={value}" for key, value in small.items() if key in settings]
        if "reranker" in PRESETS.get(
            name, name
        ):  # It gets a label set, and enough records for its trees.
            changes += [
                "dataset.train=more.jsonl",
                "dataset.label_set=labels.csv",
                "model.rounds=5",
            ]
        folder = finished(*JOB, choice, *changes)
        for path in sorted(filter(Path.is_file, folder.path.rglob("*"))):
            content = path.read_bytes()
            if path.parent == folder.path and path.suffix == ".json":  # They hold absolute paths.
                content = content.replace(f"{scratch}/".encode(), b"")
            archive.writestr(f"{name}/{path.relative_to(folder.path)}", content)


if __name__ == "__main__":
    if not (missing := models_without_samples()):
        raise SystemExit(f"every model has a sample in format {FORMAT_VERSION}")
    part = f"-part{len(earlier) + 1}" if (earlier := current_archives()) else ""
    target = FOLDER / f"format-{FORMAT_VERSION}{part}.zip"
    with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as file, TemporaryDirectory() as folder:
        os.chdir(folder)
        write_samples(file, missing, Path.cwd())
