"""This script compares our `fasttext` with Facebook's fastText, on `cooking` and `reuters`.

Both get the same words and the same number of threads, and train for the same epochs on the whole
training set, without validation. Ours has its default settings otherwise. Both times include
building the model. Facebook's also includes reading the words from a file, since it can train in no
other way.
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
    precision,
    print_header,
    print_row,
    run_job,
)
from peers.process import require_peers

from xmtc.data.documents import Documents
from xmtc.runs.config import Config
from xmtc.support.machine import usable_cores
from xmtc_baselines import Ranking

# These suit the peer. With its default epochs and learning rate, it underfits these datasets.
PEER_EPOCHS_AND_RATE = {"cooking": (25, 0.5), "reuters": (50, 1.0)}


def write(path: Path, documents: Documents, with_labels: bool) -> None:
    """Write documents in fastText's format, with token ids as words and label ids as labels."""
    assert documents.tokens is not None
    texts = np.split(documents.tokens.values, documents.tokens.offsets[1:-1])
    labels = np.split(documents.labels.indices, documents.labels.indptr[1:-1])
    with path.open("w") as file:
        for words, ids in zip(texts, labels, strict=True):
            print(*(f"__label__{label}" for label in ids if with_labels), *words, file=file)


def peer(python: str, config: Config) -> dict:
    """Train and test Facebook's fastText, and return its seconds and metrics."""
    corpus = load_corpus(config)
    with TemporaryDirectory() as folder:
        write(Path(folder, "train.txt"), corpus.train, with_labels=True)
        write(Path(folder, "test.txt"), corpus.test, with_labels=False)
        settings = usable_cores(), *PEER_EPOCHS_AND_RATE[config.dataset.name]
        command = [python, Path(__file__).parent / "peers/facebook.py", folder, *map(str, settings)]
        result = json.loads(subprocess.check_output(command))
    top = np.array(result["top"])
    return result | {"metrics": precision(Ranking(top, top), corpus.test.labels)}


def main() -> None:
    options = argument_parser(__doc__, has_peers=True).parse_args()
    require_peers(options.peers)
    print_header(comparison_columns("fastText"), n_left=3)
    for name, (epochs, _) in PEER_EPOCHS_AND_RATE.items():
        job = ["model=fasttext", f"dataset={name}", "val_fraction=0"]
        job += [f"data_dir={options.data_dir}"]
        run_job(*job, "trainer.max_steps=2")  # This compiles the kernels.
        ours = run_job(*job, f"trainer.max_epochs={epochs}")
        print_row(comparison(name, ours, peer(options.peers, compose(*job))))


if __name__ == "__main__":
    main()
