"""XML-CNN beside LibMultiLabel's, with the same architecture, token ids, vectors and threads.

speed:   documents a second on tib, with 300-dimensional vectors.
reuters: time and precision with the 50-dimensional GloVe: our defaults, and the peer's 24 epochs.

Our figures are those of a whole job, so they include building the network and Lightning's loop.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import compose, hardware, load_corpus, precision, run_job, summary
from scipy.sparse import save_npz

from xmtc.runs.config import Config
from xmtc.support import machine
from xmtc_baselines import Ranking

PEER_SETTINGS = {"dropout": 0.2, "embedding_dropout": 0.2, "lr": 0.001}


def peer(python: str, config: Config, steps: int, n_test: int | None = None) -> dict:
    corpus, settings = load_corpus(config), config.model.settings | PEER_SETTINGS | {"steps": steps}
    trained = np.unique(corpus.train.labels.indices)
    arrays = {
        "vectors": config.embeddings.vectors(corpus.featuriser, corpus.train.features, seed=0)
    }
    test_rows = np.sort(np.random.default_rng(0).permutation(len(corpus.test))[:n_test])
    for name, rows in {"train": np.arange(len(corpus.train)), "test": test_rows}.items():
        tokens = getattr(corpus, name).tokens.take(rows, settings["max_tokens"])
        arrays |= {name: tokens.values, f"{name}_lengths": tokens.lengths}
    with TemporaryDirectory() as folder:
        np.savez(Path(folder, "arrays.npz"), **arrays)
        save_npz(Path(folder, "labels.npz"), corpus.train.labels[:, trained])
        command = [python, Path(__file__).parent / "peers/xmlcnn.py", folder, json.dumps(settings)]
        environment = os.environ | machine.job_environment(machine.usable_cores())
        output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    result = json.loads(output.splitlines()[-1])
    top = trained[result["top"]]
    return result | {"metrics": precision(Ranking(top, top), corpus.test.labels[test_rows])}


def speed(python: str, common: list[str]) -> None:
    steps, n_peer_test = 300, 2048
    overrides = [
        *common,
        "dataset=tib",
        "val_fraction=0",
        "embeddings=random",
        "embeddings.dim=300",
    ]
    overrides += [f"model.{name}={value}" for name, value in PEER_SETTINGS.items()]
    config, mine = compose(*overrides), run_job(*overrides, f"trainer.max_steps={steps}")
    theirs = peer(python, config, steps=40, n_test=n_peer_test)
    counts = {
        "train": (steps * config.values["model"]["batch_size"], theirs["n_trained"]),
        "test": (mine["data"]["test"], n_peer_test),
    }
    for phase, (n_mine, n_theirs) in counts.items():
        a, b = n_mine / mine["seconds"][phase], n_theirs / theirs["seconds"][phase]
        print(f"{phase}: {a:,.0f} documents a second, LibMultiLabel {b:,.0f}: {a / b:.1f} times")


def reuters(python: str, common: list[str]) -> None:
    glove = Path(compose(*common).values["data_dir"], "glove", "glove.6B.50d.top100k.txt.gz")
    overrides = [*common, "dataset=reuters", "embeddings=file", f"embeddings.path={glove}"]
    config, mine = compose(*overrides), run_job(*overrides)
    steps = 24 * -(-mine["data"]["train"] // config.values["model"]["batch_size"])
    for name, result in {"xmtc": mine, "LibMultiLabel": peer(python, config, steps)}.items():
        print(f"{name}: {summary(result)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("benchmark", choices=["speed", "reuters"])
    parser.add_argument("--peers", default=".venv-peers/bin/python", help="see `make peers`")
    parser.add_argument("--data-dir", default="../shared/data")
    options = parser.parse_args()
    print(hardware())
    common = [f"data_dir={options.data_dir}"]
    run_job(*common, "dataset=cooking", "trainer.max_steps=2")  # compiles the kernels
    {"speed": speed, "reuters": reuters}[options.benchmark](options.peers, common)


if __name__ == "__main__":
    main()
