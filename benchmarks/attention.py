"""This script compares the training speed of our label-wise attention with LibMultiLabel's CAML.

Both get CAML's architecture, and the same token ids, word vectors, batch size and number of
threads. On both sides the clock leaves out building the network and the first steps. It covers
making the batches, the forward and backward passes, and Adam. Ours also covers Lightning's loop and
the weights' moving average. The two take turns, and the table has each one's median.
"""

from statistics import median

from common import argument_parser, compose, print_header, print_row
from networks import rates
from peers.process import require_peers
from xmlcnn import peer

CAML = {
    "states": "convolution",
    "opening": "null",
    "loss": "bce",
    "shortlist": "null",
    "dropout": 0,
    "embedding_dropout": 0.2,
    "word_dropout": 0,
    "unknown_words": "keep",
    "batch_size": 16,
}
SIZES = ((10, 50), (3, 256))  # the window and the filters of CAML's paper, and our default ones


def both_rates(job: list[str], steps: int, peers: str) -> tuple[float, float]:
    """Return the documents that we train on in a second, and those that the peer does."""
    ours = rates(job, steps)["train"]
    run = peer(peers, compose(*job), steps, warm_up_steps=5, n_test=16)
    return ours, run["n_trained"] / run["seconds"]["train"]


def main() -> None:
    parser = argument_parser(__doc__, has_peers=True)
    parser.add_argument("--datasets", nargs="+", default=["cooking", "biology", "reuters"])
    parser.add_argument("--steps", type=int, default=200, help="the steps to time (default: 200)")
    parser.add_argument("--rounds", type=int, default=3, help="the turns of each (default: 3)")
    options = parser.parse_args()
    require_peers(options.peers)
    common = [f"data_dir={options.data_dir}", "model=attention"]
    common += ["embeddings=random", "embeddings.dim=100"]
    common += [f"model.{name}={value}" for name, value in CAML.items()]
    print_header(["Dataset", "Window", "Filters", "xmtc, documents/s", "LibMultiLabel", "Ratio"])
    for dataset in options.datasets:
        for window, filters in SIZES:
            job = [
                *common,
                f"dataset={dataset}",
                f"model.window={window}",
                f"model.filters={filters}",
            ]
            rounds = [both_rates(job, options.steps, options.peers) for _ in range(options.rounds)]
            ours, theirs = map(median, zip(*rounds, strict=True))
            speeds = f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"
            print_row([dataset, str(window), str(filters), *speeds])


if __name__ == "__main__":
    main()
