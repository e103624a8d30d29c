"""This script times one network for networks.py, in a process of its own.

    python networks_job.py SETTINGS

SETTINGS is JSON, with a job's "overrides", the number of "steps" to time, and whether it "ranks"
the test set too. The network trains in Lightning's loop, as in a job, for two epochs that are cut
to so many steps. The first warms up, and the second is timed. The script prints JSON with the
documents per second.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from common import compose, load_corpus

from xmtc.methods.base import Runtime
from xmtc.support.machine import usable_cores
from xmtc.training.fitting import Fitting

_TRAINER = ["accelerator=cpu", "enable_progress_bar=false", "limit_val_batches=0", "max_epochs=2"]
_WARM_UP_DOCUMENTS = 256


def main(overrides: list[str], steps: int, ranks: bool) -> None:
    trainer = [f"trainer.{setting}" for setting in (*_TRAINER, f"limit_train_batches={steps}")]
    config = compose(*overrides, *trainer)
    corpus, threads, epoch_ends = load_corpus(config), usable_cores(), []
    with TemporaryDirectory() as folder:
        runtime = Runtime(Path(folder), threads, log=lambda _: epoch_ends.append(perf_counter()))
        fitting = Fitting(corpus, config.training(threads), runtime)
        method = fitting.fit(config.model).tagger.method
    start, end = epoch_ends
    n_trained = min(steps * config.model.settings["batch_size"], len(corpus.train))
    rates = {"train": n_trained / (end - start)}
    if ranks:
        method.rank(corpus.test.take(np.arange(_WARM_UP_DOCUMENTS)), 5)
        start = perf_counter()
        method.rank(corpus.test, 5)
        rates["test"] = len(corpus.test) / (perf_counter() - start)
    print(json.dumps(rates))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
