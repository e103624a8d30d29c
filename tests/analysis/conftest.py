import pytest

from tests.helpers import toy
from tests.helpers.jobs import finished, run_here
from xmtc.analysis import load_runs

HOSTILE = {
    "tea": "<img src=x onerror=alert(1)>",
    "rice": r"\input{x} 5% & $a_b$ 東京",
    "soup": "=1+1|*b*",
}


@pytest.fixture(scope="session")
def grid_job(tmp_path_factory):
    """Return the overrides of jobs on a noisy corpus whose labels and texts look like markup."""
    folder = tmp_path_factory.mktemp("grid")
    records = [
        {
            "text": " ".join(r["text"].split()[:3]) + " </td><script>",
            "labels": [HOSTILE.get(n, n) for n in r["labels"]],
        }
        for r in toy.records(500, seed=0)
    ]
    for number, record in enumerate(records[:40]):
        record["labels"].append(f"rare {number // 2}")
    train = toy.write_jsonl(folder / "train.jsonl", records)
    return ["dataset=custom", f"dataset.train={train}", "threads=1", f"out={folder / 'out'}"]


@pytest.fixture(scope="session")
def grid(grid_job):
    """Return the folder of a small grid with something for every table and figure."""
    jobs = ["model=popularity", "model=ridge", "model=ridge label_fraction=0.5"]
    jobs += [f"model=fastxml model.trees=2 seed={seed}" for seed in (0, 1)]
    jobs += [f"model=knn model.neighbours={n}" for n in (1, 20)]
    for job in jobs:
        folder = finished(*grid_job, *job.split())
    for ablation in ("none", "v1"):
        finished(
            *grid_job,
            "model=cnnkim",
            f"ablation={ablation}",
            *toy.SMALL_NETWORK,
            "trainer.max_epochs=1",
        )
    run_here(*grid_job, "model=xmlcnn", "memory_gb=0.1")
    run_here(*grid_job, "model=ridge", "ablation=v1")
    return folder.path.parent


@pytest.fixture(scope="session")
def runs(grid):
    """Return the grid's runs on all of its labels."""
    return [run for run in load_runs(grid) if run.config["label_fraction"] == 1]
