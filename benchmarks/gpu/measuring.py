"""This script measures the variants of one GPU benchmark, and prints the figures of each as JSON.

    python -m benchmarks.gpu.measuring NAME SCRATCH [--rehearse]

A network trains as in a job, for two epochs that are cut to a few steps. The first warms up, and
the second is timed. Then it ranks some test documents twice, and the second time counts.
"""

import gc
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks import generated
from benchmarks.common import compose, load_corpus, papers_xmlcnn
from benchmarks.gpu import plain
from benchmarks.gpu.cases import CASES, FIGURES, Case
from xmtc.data.documents import Documents
from xmtc.errors import Skipped
from xmtc.files import cached
from xmtc.runs.config import Config
from xmtc.runs.overrides import quoted
from xmtc.training.train import Workspace, train

Figures = dict[str, Any]


class Effort(NamedTuple):
    """An `Effort` says where a variant runs, and its steps per epoch and documents to rank."""

    device: str
    steps: int
    documents: int


class Scale(NamedTuple):
    """A `Scale` gives the size of a run.

    Attributes:
        gpu: The effort of the variants on the GPU.
        cpu: That of the reference on the CPU.
        share: The largest share of Amazon-670K's shape.
        dim: The dimension of the word vectors.
        encoder: The layers and the width of the encoder. It has random weights.
    """

    gpu: Effort
    cpu: Effort
    share: float
    dim: int
    encoder: tuple[int, int]


FULL = Scale(Effort("cuda", 50, 4096), Effort("cpu", 4, 512), 1, 300, (6, 384))
REHEARSAL = Scale(Effort("cpu", 1, 8), Effort("cpu", 1, 8), 0.0001, 8, (1, 32))


def measure(case: Case, scale: Scale, scratch: Path) -> Iterator[tuple[str, Figures]]:
    """Yield the name and the figures of each variant, or the reason why it does not fit."""
    overrides = _job(case, scale, scratch)
    for variant in case.variants:
        effort = scale.cpu if variant == "cpu" else scale.gpu
        precision = "bf16-mixed" if variant == "bf16" else "32-true"
        trainer = {"accelerator": effort.device, "limit_train_batches": effort.steps}
        trainer |= {"precision": precision, "max_epochs": 2, "enable_progress_bar": False}
        config = compose(*overrides, *(f"trainer.{key}={value}" for key, value in trainer.items()))
        gc.collect()  # The previous variant's network refers to its trainer, and that to it.
        if effort.device == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        try:
            figures = (_plain if variant == "plain" else _ours)(config, effort, scratch)
        except (Skipped, torch.OutOfMemoryError) as error:
            figures = {"skipped": str(error)}
        if effort.device == "cuda" and "skipped" not in figures:
            figures["peak_bytes"] = torch.cuda.max_memory_allocated()
            figures["reserved_bytes"] = torch.cuda.max_memory_reserved()
        yield variant, figures


def _ours(config: Config, effort: Effort, scratch: Path) -> Figures:
    corpus, folder, epoch_ends = load_corpus(config), Path(mkdtemp(dir=scratch)), []

    def log(points: dict[str, float]) -> None:
        if "train/loss" in points:  # The loss has been read, so the GPU has done the epoch's work.
            epoch_ends.append(perf_counter())

    workspace = Workspace(folder, folder, config.cache_dir, log)
    tagger = train(corpus, config.model, config.training(None), workspace).tagger
    start, end = epoch_ends
    n_trained = min(effort.steps * config.model.settings["batch_size"], len(corpus.train))
    return {
        "labels": len(corpus.trained_labels),
        "trained_per_second": round(n_trained / (end - start), 1),
        "ranked_per_second": _ranking_rate(partial(tagger.method.rank, k=5), corpus.test, effort),
        "estimate_bytes": tagger.method.gpu_bytes,
    }


def _plain(config: Config, effort: Effort, scratch: Path) -> Figures:
    corpus, settings = load_corpus(config), config.model.settings
    labels = corpus.train.labels[:, corpus.trained_labels]
    sizes = corpus.featuriser.n_features + 1, config.settings.embeddings.width, labels.shape[1]
    tagger = plain.Tagger(*sizes, settings, torch.device(effort.device))
    tagger.train(corpus.train.tokens, labels, effort.steps)
    start = perf_counter()
    n_trained = tagger.train(corpus.train.tokens, labels, effort.steps)
    return {
        "trained_per_second": round(n_trained / (perf_counter() - start), 1),
        "ranked_per_second": _ranking_rate(tagger.rank, corpus.test, effort),
    }


def _ranking_rate(rank: Callable[[Documents], Any], test: Documents, effort: Effort) -> float:
    documents = test.take(np.arange(min(effort.documents, len(test))))
    rank(documents)
    start = perf_counter()
    rank(documents)
    return round(len(documents) / (perf_counter() - start), 1)


def _job(case: Case, scale: Scale, scratch: Path) -> list[str]:
    """Write what the case needs into `scratch`, unless it is there, and return its overrides."""
    share = min(case.share, scale.share)
    data = cached(scratch / f"data-{share}", partial(generated.write_dataset, share=share))
    paths = {f"dataset.{part}": data / f"{part}.txt" for part in ("train", "test")}
    paths["cache_dir"] = scratch / "cache"
    job = [f"model={case.model}", "dataset=custom", "val_fraction=0", "embeddings=random"]
    if "encoder" in compose(*job).uses:
        paths["encoder.name"] = cached(scratch / "encoder", partial(_write_encoder, scale=scale))
    job += papers_xmlcnn() if case.reference == "plain" else ["model.sampled_labels=null"]
    job += [f"{key}={quoted(str(path))}" for key, path in paths.items()]
    return [*job, f"embeddings.dim={scale.dim}"]


def _write_encoder(folder: Path, scale: Scale) -> None:
    """Write a BERT with random weights, whose subword tokens are the generated words."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = ["[PAD]", "[UNK]", *(f"w{word}" for word in range(30_000))]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    layers, width = scale.encoder
    shape = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(words), num_attention_heads=width // 32, **shape)
    BertModel(config).save_pretrained(folder)


if __name__ == "__main__":
    name, scratch, *rehearse = sys.argv[1:]
    for found in measure(CASES[name], REHEARSAL if rehearse else FULL, Path(scratch)):
        print(f"\n{FIGURES}{json.dumps(found)}")
