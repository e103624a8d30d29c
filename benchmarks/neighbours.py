"""This script compares the approximate search for nearest vectors with the exact one.

It measures the recall of the index, and the time to build it and to search with it. The real
vectors are the default encoder's for the first 16 tokens of each document of `tib`, and are encoded
on first use. The generated ones are projections of the generated documents of scaling.py, and have
less structure than real ones.
"""

from time import perf_counter

import numpy as np
from common import argument_parser, compose, load_corpus, print_header, print_row
from scaling import dataset
from scaling_job import GivenVectors

from xmtc.encoders.sentence import SentenceEncoder
from xmtc.support.machine import usable_cores
from xmtc_baselines.embedding.nearest import highest_products
from xmtc_baselines.embedding.vector_index import VectorIndex

N_QUERIES = 3000


def compare(name: str, queries: np.ndarray, vectors: np.ndarray) -> None:
    threads, clock = usable_cores(), [perf_counter()]
    exact = highest_products(queries, vectors, 50).labels
    clock.append(perf_counter())
    index = VectorIndex.of(vectors, 0, seed=0, threads=threads)
    assert index, "this benchmark needs the extra `index`"
    index.highest_products(queries[:1], vectors, 50, threads)  # The first search fills the index.
    clock.append(perf_counter())
    found = index.highest_products(queries, vectors, 50, threads).labels
    exact_seconds, building, searching = np.diff([*clock, perf_counter()])
    recalls = [(exact[:, :k, None] == found[:, None, :k]).any(axis=2).mean() for k in (1, 10, 50)]
    print_row(
        [
            name,
            f"{len(vectors):,}",
            *(f"{1000 * seconds / len(queries):.2f}" for seconds in (exact_seconds, searching)),
            f"{building:.1f}",
            " / ".join(f"{100 * recall:.0f}" for recall in recalls),
        ]
    )


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    highest_products(*np.ones((2, 1, 1), np.float32), 1)  # This compiles the kernel.
    columns = ["Exact ms a query", "Index ms a query", "Build s", "Recall % at 1 / 10 / 50"]
    print_header(["Data", "Vectors", *columns])

    job = ["model=ensemble", "dataset=tib", "val_fraction=0", "encoder.max_tokens=16"]
    config = compose(*job, f"data_dir={options.data_dir}")
    corpus, encoder = load_corpus(config), SentenceEncoder.of(config.pretrained, config.cache_dir)
    queries = encoder.vectors(corpus.test.texts.take(slice(N_QUERIES)))
    compare("tib", queries, encoder.vectors(corpus.train.texts))

    corpus = load_corpus(compose("model=popularity", *dataset(1.0)))
    given = GivenVectors(corpus.featuriser)
    queries = given.vectors(corpus.test.texts.take(slice(N_QUERIES)))
    vectors = given.vectors(corpus.train.texts)
    for size in (25_000, 100_000, len(vectors)):
        compare("generated", queries, vectors[:size])


if __name__ == "__main__":
    main()
