"""This script compares our XML-CNN with LibMultiLabel's.

Both get the paper's architecture, and the same token ids, word vectors and number of threads.

speed:   Measure documents per second on `tib`, with random 300-dimensional word vectors.
reuters: Measure training time and precision on `reuters`, with GloVe vectors. Ours stops on
         validation, and LibMultiLabel's trains for 24 epochs.

Our figures are those of a whole job, so they include building the network and Lightning's loop.
"""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import (
    argument_parser,
    compose,
    hardware,
    load_corpus,
    papers_xmlcnn,
    precision,
    run_job,
    summary,
)
from peers.process import require_peers
from scipy.sparse import save_npz

from xmtc.data.features.vocabulary import Vocabulary
from xmtc.runs.config import Config
from xmtc.support import machine
from xmtc_baselines import Ranking

PEER_SETTINGS = {"dropout": 0.2, "embedding_dropout": 0.2, "lr": 0.001}


def peer(python: str, config: Config, steps: int, n_test: int | None = None) -> dict:
    """Train LibMultiLabel's network for so many steps, and return its seconds and metrics.

    It is tested on `n_test` random test documents, or by default on all of them.
    """
    corpus = load_corpus(config)
    settings = {**config.model.settings, **PEER_SETTINGS, "steps": steps}
    assert config.embeddings is not None
    assert isinstance(corpus.featuriser, Vocabulary)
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
        *(f"model.{name}={value}" for name, value in PEER_SETTINGS.items()),
    ]
    config, ours = compose(*overrides), run_job(*overrides, f"trainer.max_steps={steps}")
    theirs = peer(python, config, steps=40, n_test=n_peer_test)
    counts = {
        "train": (steps * config.model.settings["batch_size"], theirs["n_trained"]),
        "test": (ours["data"]["test"], n_peer_test),
    }
    for phase, (n_ours, n_theirs) in counts.items():
        a, b = n_ours / ours["seconds"][phase], n_theirs / theirs["seconds"][phase]
        print(f"{phase}: {a:,.0f} documents a second, LibMultiLabel {b:,.0f}: {a / b:.1f} times")


def reuters(python: str, common: list[str], glove: Path | None) -> None:
    vectors = ["embeddings=glove", "embeddings.dim=50"]
    if glove:
        vectors = ["embeddings=file", f"embeddings.path={glove}"]
    overrides = [*common, "dataset=reuters", *vectors]
    config, ours = compose(*overrides), run_job(*overrides)
    steps = 24 * -(-ours["data"]["train"] // config.model.settings["batch_size"])
    for name, result in {"xmtc": ours, "LibMultiLabel": peer(python, config, steps)}.items():
        print(f"{name}: {summary(result)}")


def main() -> None:
    parser = argument_parser(__doc__, has_peers=True)
    parser.add_argument("benchmark", choices=["speed", "reuters"], help="the benchmark to run")
    parser.add_argument(
        "--glove",
        type=Path,
        metavar="FILE",
        help="the word vectors for reuters (default: the 50-dimensional GloVe 6B, which is "
        "downloaded into the data folder on first use)",
    )
    options = parser.parse_args()
    require_peers(options.peers)
    print(hardware())
    common = [f"data_dir={options.data_dir}", *papers_xmlcnn()]
    run_job(*common, "dataset=cooking", "trainer.max_steps=2")  # This compiles the kernels.
    if options.benchmark == "speed":
        speed(options.peers, common)
    else:
        reuters(options.peers, common, options.glove)


if __name__ == "__main__":
    main()
