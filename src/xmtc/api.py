"""Load a corpus, fit, and evaluate, without Hydra."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from xmtc.data import corpus as corpora
from xmtc.data.corpus import Corpus
from xmtc.data.dataset import Dataset, Reading, Splitting
from xmtc.data.download import Downloader
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.features.word_vectors import Embeddings
from xmtc.encoders.files import Pretrained
from xmtc.errors import XmtcError, require
from xmtc.files import user_folder
from xmtc.methods.spec import ModelSpec, read_conf
from xmtc.metrics.scoring import Scoring
from xmtc.tagging.tagger import Tagger
from xmtc.training import fitting
from xmtc_baselines import inverse_propensity

PathLike = str | os.PathLike[str]
Data = PathLike | Iterable[Mapping[str, Any]]

# How an error names a setting that `load_corpus` has as a keyword.
_KEYWORDS = r"\w+_fields?|label_separator|test_fraction|split|format|sheet"
_SETTING = re.compile(rf"(?<!\S)dataset\.(?=({_KEYWORDS})(?![\w/]|\.\w))")


def load_corpus(
    train: Data,
    *,
    test: Data | None = None,
    val: Data | None = None,
    label_names: PathLike | None = None,
    val_fraction: float = 0.25,
    test_fraction: float = 0.2,
    split: int = 1,
    min_df: int = 2,
    id_field: str | None = None,
    text_fields: Sequence[str] = (),
    label_fields: Sequence[str] = (),
    label_separator: str = "auto",
    format: str = "auto",
    sheet: str | None = None,
) -> Corpus:
    """Read and split your data as `dataset=custom` does, whose settings these are.

    Each part is a file, a list of records, or a pandas DataFrame.
    """
    parts = {"train": train, "val": val, "test": test, "label_names": label_names}
    with TemporaryDirectory() as scratch, _errors_in_pythons_terms(scratch):
        reading = Reading(format, sheet, id_field, text_fields, label_fields, label_separator)
        splitting = Splitting(split, test_fraction=test_fraction, skip_untagged=True)
        files = {k: _as_file(v, Path(scratch, k)) for k, v in parts.items() if v is not None}
        dataset = Dataset("custom", Path(), files, reading, splitting).fetch(Downloader())
        cache = user_folder("cache")
        return corpora.load_corpus(dataset, cache, val_fraction=val_fraction, min_df=min_df)


def fit(
    corpus: Corpus,
    model: str = "label_tree",
    settings: Mapping[str, Any] | None = None,
    *,
    features: str = "tfidf",
    encoder: PathLike = Pretrained.name,
    embeddings: PathLike | None = None,
    trainer: Mapping[str, Any] | None = None,
    refit: bool = False,
    calibrate: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Tagger:
    """Train one of the models of conf/model, with `settings` in place of its defaults.

    Args:
        encoder: The name or folder of a pretrained encoder, where one is used.
        embeddings: A file of word vectors for a word CNN; by default learned from the text.
        trainer: Arguments of Lightning's Trainer, for a network.
        threads: For a CPU method; None for all cores.
    """
    require(isinstance(corpus, Corpus), "fit takes a corpus: pass your data to load_corpus first")
    chosen, sentence_encoder = (
        ModelSpec.named(model).changed(settings or {}).reading(features),
        None,
    )
    if chosen.create().needs_encoder:
        from xmtc.encoders.sentence import SentenceEncoder

        sentence_encoder = SentenceEncoder.of(Pretrained(str(encoder)), user_folder("cache"))
    vectors = Embeddings(**read_conf("embeddings/corpus"))
    if embeddings:
        vectors = Embeddings("file", path=str(embeddings))
    max_epochs = read_conf("config")["trainer"]["max_epochs"]
    with TemporaryDirectory() as work_dir:
        process = fitting.Fitting(
            corpus,
            _scoring(corpus),
            Path(work_dir),
            seed=seed,
            threads=threads,
            trainer={"max_epochs": max_epochs, **(trainer or {})},
            embeddings=vectors if "embeddings" in chosen.uses else None,
            sentence_encoder=sentence_encoder,
            calibrate=calibrate,
        )
        process.check(chosen)
        tagger = process.fit(chosen).tagger
        return process.refit(tagger) if refit else tagger


def evaluate(tagger: Tagger, corpus: Corpus, k: Sequence[int] = (1, 3, 5)) -> dict[str, float]:
    """Scores from 0 to 1 on the corpus's test set. The tagger may come from other data."""
    test, scoring = corpus.test, _scoring(corpus, k)
    require(len(test), "the corpus has no test set; give test, or a test_fraction")
    if tagger.featuriser != corpus.featuriser:
        encoder, texts = tagger.featuriser, test.texts
        require(
            isinstance(encoder, Vocabulary) and texts, "the tagger takes other features than these"
        )
        test = replace(encoder.encode(list(texts)), texts=texts)  # type: ignore[arg-type, call-arg]
    # Labels that only the tagger knows get further columns, in which no document has an entry.
    ids = {name: number for number, name in enumerate(corpus.label_names)}
    own = np.arange(len(tagger.label_names))
    if tagger.label_names != corpus.label_names[: len(own)]:
        own = np.array([ids.setdefault(name, len(ids)) for name in tagger.label_names])
    truth, width = corpus.test.labels, max(len(ids), len(corpus.label_names))
    truth = csr_array((truth.data, truth.indices, truth.indptr), (len(test), width))
    scoring = replace(scoring, weights=np.resize(scoring.weights, width))
    ranking = tagger.rank(test, fitting.depth(tagger, scoring)).renamed(own)
    return fitting.score(tagger, ranking, replace(test, labels=truth), scoring)


def _scoring(corpus: Corpus, k: Sequence[int] = (1, 3, 5)) -> Scoring:
    return Scoring(inverse_propensity(corpus.known_labels), k)


@contextmanager
def _errors_in_pythons_terms(scratch: str) -> Iterator[None]:
    """Records go by their argument's name, not their file's, and settings by their keywords."""
    try:
        yield
    except XmtcError as error:
        error.args = (_SETTING.sub("", str(error).replace(scratch + os.sep, "")),)
        raise


def _as_file(data: Any, path: Path) -> str:
    if isinstance(data, str | os.PathLike):
        return str(data)
    if hasattr(data, "to_json"):  # a DataFrame
        data.to_json(path, orient="records", lines=True)
    else:
        with path.open("w", encoding="ascii") as file:
            file.writelines(json.dumps(record, default=_plain) + "\n" for record in data)
    return str(path)


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
