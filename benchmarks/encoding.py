"""This script compares the default encoder's speed and accuracy with those of float32.

The speed is that of one thread on training documents of `tib`, with their tokenising. The two
precisions take turns, so that other work on the machine slows both alike. The scores are those of
`knn` with `features=encoder` on `cooking`, as means over the validation sets of three splits.
"""

from time import process_time

import numpy as np
from common import argument_parser, compose, load_corpus, print_header, print_row, run_job

from xmtc.data.texts import Texts
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.support.threads import limited_to

MODEL = ("model=knn", "features=encoder")
PRECISIONS = ("float32", "auto")
SPLITS, METRICS = (1, 2, 3), ("P@1", "nDCG@5")
TURN = 50  # Each precision encodes this many texts before the other does.


def encode(encoders: list[SentenceEncoder], texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return each encoder's vectors of the texts, and the CPU seconds that it took."""
    vectors = np.empty((len(encoders), len(texts), encoders[0].dim))
    seconds = np.zeros(len(encoders))
    for first in range(0, len(texts), TURN):
        rows = slice(first, first + TURN)
        for n, encoder in enumerate(encoders):
            start = process_time()
            vectors[n, rows] = encoder.vectors(Texts.of(texts[rows]))
            seconds[n] += process_time() - start
    return vectors, seconds


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--encoder", default="auto", metavar="NAME", help="encoder.name (default: %(default)s)"
    )
    parser.add_argument(
        "--texts", type=int, default=300, metavar="N", help="the texts to time (default: 300)"
    )
    options = parser.parse_args()
    job = (*MODEL, f"data_dir={options.data_dir}", f"encoder.name={options.encoder}")
    jobs = [(*job, f"encoder.precision={precision}") for precision in PRECISIONS]

    configs = [compose(*job, "dataset=tib") for job in jobs]
    texts = list(load_corpus(configs[0]).train.texts.take(slice(options.texts)))
    encoders = [SentenceEncoder.of(each.pretrained, each.cache_dir, "cpu") for each in configs]
    with limited_to(1):
        encode(encoders, texts[:4])  # This rounds the weights, and compiles or loads the kernels.
        vectors, seconds = encode(encoders, texts)

    speed, cosines = ["Texts for each CPU second", "Ratio"], ["Lowest cosine", "Mean cosine"]
    print_header(["`encoder.precision`", "Products", *speed, *cosines, *METRICS], n_left=2)
    for n, precision in enumerate(PRECISIONS):
        runs = [run_job(*jobs[n], "dataset=cooking", f"dataset.split={split}") for split in SPLITS]
        scores = [np.mean([run["val_metrics"][name] for run in runs]) for name in METRICS]
        cosine = (vectors[n] * vectors[0]).sum(axis=1)
        cells = [f"`{precision}`", encoders[n].precision]
        cells += [f"{len(texts) / seconds[n]:.1f}", f"{seconds[0] / seconds[n]:.2f}"]
        cells += [f"{cosine.min():.4f}", f"{cosine.mean():.4f}"]
        print_row(cells + [f"{100 * score:.2f}" for score in scores])


if __name__ == "__main__":
    main()
