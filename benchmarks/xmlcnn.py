"""This script compares our XML-CNN with LibMultiLabel's.

Both get the paper's architecture, and the same token ids, word vectors and number of threads.

speed:   Measure documents per second on `tib`, with random 300-dimensional word vectors. On both
         sides the clock leaves out building the network and the first steps. It covers making the
         batches, the forward and backward passes, and Adam. Ours also covers Lightning's loop and
         the weights' moving average.
reuters: Measure training time and precision on `reuters`, with GloVe vectors. Both train for the
         same epochs on the whole training set, without validation. Our time is that of a job's
         training, so it also includes reading the vectors and building the network.
"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import (
    argument_parser,
    comparison,
    comparison_columns,
    compose,
    load_corpus,
    papers_xmlcnn,
    precision,
    print_header,
    print_row,
    run_job,
)
from networks import rates, spinning_environment
from peers.process import require_peers
from scipy.sparse import save_npz

from xmtc.data.features.vocabulary import Vocabulary
from xmtc.runs.config import Config
from xmtc_baselines import Ranking

SETTINGS = {"dropout": 0.2, "embedding_dropout": 0.2, "lr": 0.001}  # Both get them.


def peer(
    python: str, config: Config, steps: int, warm_up_steps: int = 0, n_test: int | None = None
) -> dict:
    """Train LibMultiLabel's network for so many steps, and return its seconds and metrics.

    The `warm_up_steps` come first and are not timed. The network is tested on `n_test` random test
    documents, or by default on all of them.
    """
    corpus = load_corpus(config)
    settings = {**config.model.settings, "steps": steps, "warm_up_steps": warm_up_steps}
    settings["network"] = config.model.target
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
        command = [
            python,
            Path(__file__).parent / "peers/networks.py",
            folder,
            json.dumps(settings),
        ]
        environment = spinning_environment()
        output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    result = json.loads(output.splitlines()[-1])
    top = trained[result["top"]]
    return result | {"metrics": precision(Ranking(top, top), corpus.test.labels[test_rows])}


def speed(python: str, common: list[str]) -> None:
    n_peer_test = 2048
    overrides = [*common, "dataset=tib", "embeddings=random", "embeddings.dim=300"]
    ours = rates(overrides, steps=300, ranks=True)
    theirs = peer(python, compose(*overrides), steps=40, warm_up_steps=2, n_test=n_peer_test)
    print_header(["Documents per second", "xmtc", "LibMultiLabel", "Ratio"])
    for phase, count in {"train": theirs["n_trained"], "test": n_peer_test}.items():
        a, b = ours[phase], count / theirs["seconds"][phase]
        title = "Training" if phase == "train" else "Ranking"
        print_row([title, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.1f}"])


def reuters(python: str, common: list[str], glove: Path | None, epochs: int) -> None:
    vectors = ["embeddings=glove", "embeddings.dim=50"]
    if glove:
        vectors = ["embeddings=file", f"embeddings.path={glove}"]
    overrides = [*common, "dataset=reuters", *vectors]
    run_job(*overrides, "trainer.max_steps=2")  # This compiles the kernels.
    ours = run_job(*overrides, f"trainer.max_epochs={epochs}")
    theirs = peer(python, compose(*overrides), ours["training"]["steps"])
    print_header(comparison_columns("LibMultiLabel"), n_left=3)
    print_row(comparison("reuters", ours, theirs))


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
    parser.add_argument("--epochs", type=int, default=6, help="the epochs for reuters (default: 6)")
    options = parser.parse_args()
    require_peers(options.peers)
    common = [f"data_dir={options.data_dir}", "val_fraction=0", *papers_xmlcnn()]
    common += [f"model.{name}={value}" for name, value in SETTINGS.items()]
    if options.benchmark == "speed":
        speed(options.peers, common)
    else:
        reuters(options.peers, common, options.glove, options.epochs)


if __name__ == "__main__":
    main()
