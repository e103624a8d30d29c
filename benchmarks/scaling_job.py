"""This script trains and tests one model for scaling.py, and prints the figures as JSON.

    python scaling_job.py CONFIG N_TEST

Both arguments are JSON. A fit on a few documents comes first, and is not timed. It compiles the
kernels, or loads them from the cache.
"""

import json
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from common import precision

from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.texts import Texts
from xmtc.methods.base import Runtime
from xmtc.runs.config import Config
from xmtc.support import machine
from xmtc.training.fitting import Fitting
from xmtc_baselines.embedding.products import unit

_WARM_UP = 400  # The first fit takes so many documents.


class GivenVectors:
    """This stands in for a pretrained encoder. A text's vector is a projection of its TF-IDF."""

    dim = 384

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, shape = vocabulary, (vocabulary.n_features, self.dim)
        self.words = np.random.default_rng(0).standard_normal(shape, np.float32)
        self.seconds = 0.0  # A job does not count its encoding as training either.

    def vectors(self, texts: Texts) -> np.ndarray:
        start, stream, parts = perf_counter(), iter(texts), [self.words[:0]]
        while block := list(islice(stream, 8192)):
            parts.append(unit(self.vocabulary.encode(block).features @ self.words))
        self.seconds += perf_counter() - start
        return np.concatenate(parts)


def main() -> None:
    config, n_test = Config(json.loads(sys.argv[1])), json.loads(sys.argv[2])
    corpus, threads = config.load_corpus(), machine.usable_cores()
    encoder = GivenVectors(corpus.featuriser) if "encoder" in config.uses else None

    def timed(function, *arguments):
        start, encoding = perf_counter(), encoder.seconds if encoder else 0
        outcome = function(*arguments)
        return outcome, perf_counter() - start - (encoder.seconds - encoding if encoder else 0)

    with TemporaryDirectory() as folder:
        fitting = Fitting(corpus, config.training(threads), Runtime(Path(folder), threads), encoder)
        train, val = (
            part.take(np.arange(len(part))[:_WARM_UP]) for part in (corpus.train, corpus.val)
        )
        small = replace(
            fitting,
            corpus=replace(corpus, train=train, val=val),
            runtime=fitting.runtime.for_part("small"),
        )
        halves = {"clusters": 2} if "clusters" in config.model.settings else {}
        small.fit(config.model.changed(halves)).tagger.rank(train, 5)

        estimate = fitting.check(config.model)
        fitted, seconds = timed(fitting.fit, config.model)
    test = corpus.test.take(np.arange(len(corpus.test))[:n_test]) if n_test else corpus.test
    ranking, ranking_seconds = timed(fitted.tagger.rank, test, 5)
    figures = {"train": seconds - fitted.validation_seconds, "rank": ranking_seconds}
    figures |= {"estimate": estimate, "peak": machine.peak_memory()}
    print(json.dumps(figures | precision(ranking, test.labels)))


if __name__ == "__main__":
    main()
