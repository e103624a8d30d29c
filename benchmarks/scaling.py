"""This script measures time and memory on generated data, at shares of Amazon-670K's shape.

    python benchmarks/scaling.py                  # every model, at 1/100 and 1/10 of the shape
    python benchmarks/scaling.py --shares 1 --models "fastxml model.trees=2" leml

Each model trains in a fresh process, and ranks the test documents. It has its default settings,
with the small budget of trees, learners or epochs that `BUDGETS` lists, and a network takes the
sampled loss. There is no validation set, except for the ensemble, which gets generated sentence
vectors. With two shares, the last columns of the table say how many times the larger one costs.
"""

import argparse
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from common import compose, load_corpus, print_header, print_row
from generated import write_dataset

from xmtc.files import cached, sha256, user_folder
from xmtc.methods.spec import model_names
from xmtc.support import machine

_LEARNER = "model.learners=1"
_NETWORK = "trainer.max_epochs=1 model.sampled_labels=4096"
BUDGETS = {
    **dict.fromkeys(["fastxml", "pfastrexml"], "model.trees=4"),
    "label_tree": "model.trees=1",
    "pdsparse": "model.epochs=2",
    **dict.fromkeys(["sleec", "exmlds1", "exmlds2", "exmlds3", "exmlds4", "annexml"], _LEARNER),
    **dict.fromkeys(["leml", "leml_imc"], "model.rounds=1"),
    **dict.fromkeys(["xmlcnn", "cnnkim", "bowcnn", "fasttext"], _NETWORK),
    "ensemble": "val_fraction=0.25 +model.members.tree.trees=1",
}
GIB = 2**30
LEFT_OUT = ("attention", "dismec", "transformer", "dual_encoder")
LEFT_OUT += ("single_tree", "reranker", "encoder_reranker")


def dataset(share: float) -> list[str]:
    """Generate the data unless it is in the cache, and return a job's overrides for it."""
    write = partial(write_dataset, share=share)
    code = sha256(Path(__file__).with_name("generated.py"))[:8]
    folder = cached(user_folder("cache") / "generated" / f"{code}-{share}", write)
    files = f"dataset.train={folder}/train.txt", f"dataset.test={folder}/test.txt"
    return ["dataset=custom", "dataset.name=generated", *files, "val_fraction=0"]


def measure(model: str, share: float, n_test: int | None) -> dict[str, float]:
    """Train a model, given as "NAME [OVERRIDE ...]", and return the figures of scaling_job.py."""
    name, *changes = model.split()
    overrides = [f"model={name}", "embeddings=random", "trainer.accelerator=cpu", *dataset(share)]
    config = compose(*overrides, *BUDGETS.get(name, "").split(), *changes)
    load_corpus(config)  # This prepares the data, which the job then finds in the cache.
    environment = os.environ | machine.job_environment(machine.usable_cores())
    command = [
        sys.executable,
        Path(__file__).with_name("scaling_job.py"),
        json.dumps(config.values),
        json.dumps(n_test),
    ]
    return json.loads(
        subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    option = parser.add_argument
    option("--shares", nargs="+", type=float, default=[0.01, 0.1], help="default: 0.01 0.1")
    models = [name for name in model_names() if name not in LEFT_OUT]
    option("--models", nargs="+", default=models, metavar="MODEL", help="as 'NAME [OVERRIDE ...]'")
    option("--test", type=int, metavar="N", help="rank only the first N test documents")
    options = parser.parse_args()

    is_pair = len(options.shares) == 2
    columns = ["Train s", "Rank s", "Peak GiB", "Estimate / peak", "P@1"]
    print_header(["Model", *columns, *(["x time", "x memory"] if is_pair else [])])
    for model in options.models:
        runs = [measure(model, share, options.test) for share in options.shares]
        figures = [
            (
                f"{run['train']:,.1f}",
                f"{run['rank']:,.1f}",
                f"{run['peak'] / GIB:.2f}",
                f"{run['estimate'] / run['peak']:.2f}",
                f"{100 * run['P@1']:.0f}",
            )
            for run in runs
        ]
        ratios = [f"{runs[1][key] / runs[0][key]:.1f}" for key in ("train", "peak") if is_pair]
        print_row(
            [f"`{model}`", *(" / ".join(cell) for cell in zip(*figures, strict=True)), *ratios]
        )


if __name__ == "__main__":
    main()
