"""These functions load a corpus, fit a model and evaluate it, as a job does but without Hydra."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xmtc.arguments import (
    DATASET_KEYS,
    Data,
    PathLike,
    as_file_settings,
    errors_in_python_terms,
    in_python_terms,
)
from xmtc.data import corpus as corpora
from xmtc.data.corpus import Corpus
from xmtc.data.dataset import Dataset
from xmtc.data.download import Downloader
from xmtc.data.features.word_vectors import Embeddings
from xmtc.data.settings import (
    CorpusSettings,
    Propensity,
    Reading,
    Splitting,
    VocabularyLimits,
)
from xmtc.encoders.files import Pretrained
from xmtc.errors import require
from xmtc.files import user_folder
from xmtc.methods.spec import ModelSpec
from xmtc.metrics.custom import DocumentMetric
from xmtc.metrics.naming import by_name
from xmtc.support import machine
from xmtc.support.progress import messages
from xmtc.support.settings import names_of, read, require_known
from xmtc.tagger import Tagger
from xmtc.training.settings import MetricSettings, TrainerSettings, TrainSettings, TuneSettings

logger = logging.getLogger(__name__)

Metric = DocumentMetric | type[DocumentMetric]
Metrics = Metric | Sequence[Metric] | Mapping[str, Metric] | None


def load_corpus(
    train: Data,
    *,
    test: Data | None = None,
    val: Data | None = None,
    label_names: PathLike | None = None,
    label_set: PathLike | None = None,
    val_fraction: float = CorpusSettings.val_fraction,
    test_fraction: float = Splitting.test_fraction,
    split: int = Splitting.split,
    min_df: int = VocabularyLimits.min_df,
    max_words: int = VocabularyLimits.max_words,
    id_field: str | None = Reading.id_field,
    text_fields: Sequence[str] = Reading.text_fields,
    label_fields: Sequence[str] = Reading.label_fields,
    label_separator: str | Sequence[str] = Reading.label_separator,
    format: str = Reading.format,
    sheet: str | None = Reading.sheet,
    encoding: str | None = Reading.encoding,
    propensity: Mapping[str, float] | None = None,
    verbose: bool = True,
    **dataset: Any,
) -> Corpus:
    """Read and split your data, as a job does with `dataset=custom`.

    Args:
        train: The tagged documents, as the path of a file or a folder, a list of such paths, a list
            of records or a pandas DataFrame.
        test: The test documents. By default `test_fraction` of `train` is held out.
        val: The validation documents. By default `val_fraction` of the rest is held out.
        label_names: A file that gives the labels readable names.
        label_set: A controlled vocabulary of the labels that may be given, as a table, a list or
            SKOS.
        val_fraction: The share of the training documents that is held out for validation.
        test_fraction: The share of `train` that is held out for testing, if there is no `test`.
        split: The seed of those random splits.
        min_df: A word is kept if it occurs in at least this many training documents.
        max_words: The vocabulary keeps at most this many words.
        id_field: A table's column of ids. By default it is found by its name.
        text_fields: A table's columns of text, or paths into them such as "data.text". By default
            they are found by their names.
        label_fields: A table's columns of labels. By default they are found by their names.
        label_separator: What separates the labels in one cell, such as "comma", "/" or a list of
            several. By default it is detected.
        format: The files' format. By default it is detected.
        sheet: The sheet to read, if a file is a workbook.
        encoding: The encoding of text files. By default it is detected.
        propensity: The constants "a" and "b" of the propensity-scored metrics.
        verbose: If false, neither progress nor warnings are shown. `Corpus.warnings` has them.
        **dataset: Any other `dataset.*` key of conf/config.yaml that names a file or says how files
            are read or split, such as `train_labels`, `label_texts`, `filter` or `split_by`.
    """
    keywords = inspect.getfullargspec(load_corpus).kwonlyargs
    require_known(dataset, dict.fromkeys([*DATASET_KEYS, *keywords]))
    require_known(propensity or {}, names_of(Propensity), "propensity.")
    parts = {"train": train, "val": val, "test": test, "label_names": label_names, **dataset}
    parts["label_set"] = label_set
    with TemporaryDirectory() as scratch, errors_in_python_terms(scratch), messages(verbose):
        reading = replace(
            read(Reading, dataset),
            format=format,
            sheet=sheet,
            encoding=encoding,
            id_field=id_field,
            text_fields=text_fields,
            label_fields=label_fields,
            label_separator=label_separator,
        )
        splitting = read(Splitting, {"skip_untagged": True, **dataset})
        splitting = replace(splitting, split=split, test_fraction=test_fraction)
        vocabulary = VocabularyLimits(min_df, max_words)
        settings = CorpusSettings(val_fraction=val_fraction, vocabulary=vocabulary)
        files = as_file_settings(parts, scratch)
        folder = Path(dataset.get("folder") or "").expanduser()
        described = Dataset(
            "custom", folder, files, reading, splitting, propensity=Propensity(**propensity or {})
        )
        corpus = corpora.load_corpus(described.fetch(Downloader()), user_folder("cache"), settings)
        for warning in corpus.warnings:
            logger.warning(in_python_terms(warning))
        return corpus


def fit(
    corpus: Corpus,
    model: str | type = "label_tree",
    settings: Mapping[str, Any] | None = None,
    *,
    features: str = "tfidf",
    encoder: PathLike | Mapping[str, Any] = Pretrained.name,
    embeddings: PathLike | None = None,
    trainer: Mapping[str, Any] | None = None,
    trials: int = TuneSettings.trials,
    search: Mapping[str, Any] | None = None,
    k: Sequence[int] = MetricSettings.k,
    monitor: str | None = MetricSettings.monitor,
    metrics: Metrics = None,
    refit: bool = TrainSettings.refit,
    calibrate: bool = TrainSettings.calibrate,
    seed: int = TrainSettings.seed,
    threads: int | None = TrainSettings.threads,
    memory_gb: float | None = TrainSettings.memory_gb,
    verbose: bool = True,
) -> Tagger:
    """Train a model on the corpus exactly as a job does, and return it as a tagger.

    Args:
        corpus: The data, from `load_corpus`.
        model: The name of a config in conf/model, or a subclass of `xmtc_baselines.Estimator` or
            of `xmtc.deep.Network`.
        settings: The model's settings that differ from its defaults. A key with dots, such as
            "members.tree.cost", reaches into a nested setting.
        features: What a CPU method reads: "tfidf", "ngrams", the "encoder"'s sentence vectors, or
            "both" of TF-IDF and those vectors.
        encoder: The name or the folder of the pretrained encoder, where one is used. "auto"
            takes an English or a multilingual one, by the language of the training texts. A
            mapping gives any of the `encoder.*` keys, such as {"passages": 2}.
        embeddings: A file of word vectors for a word CNN. By default they are learned from the
            training text.
        trainer: Arguments of Lightning's Trainer, for a network.
        trials: The number of settings that tuning tries on validation. 0 turns tuning off.
        search: The space that tuning searches, in place of the one in the model's config. For each
            setting it has a list of choices, or "low", "high" and perhaps "log".
        k: The cut-offs of the validation metrics.
        monitor: The validation metric by which tuning and early stopping choose. By default it is
            nDCG at the largest k.
        metrics: Metrics of your own that `monitor` can name, as `evaluate` takes them.
        refit: If true, the model is trained again on the training and validation sets together,
            with the settings, the number of epochs and the threshold that validation chose.
        calibrate: If true, scores are turned into probabilities by isotonic regression on the
            validation set.
        seed: The random seed for training.
        threads: The number of cores for a CPU method. By default it takes all.
        memory_gb: A network that would need more GiB than this is refused before it trains. By
            default the limit is the machine's memory. On a GPU it is always the GPU's memory.
        verbose: If false, no progress and no message is shown.
    """
    from xmtc.training.train import Workspace, train  # This loads torch, which takes seconds.

    require(isinstance(corpus, Corpus), "fit takes a corpus: pass your data to load_corpus first")
    if isinstance(model, type):
        spec = ModelSpec.of_class(model, corpus.settings)
    else:
        spec = ModelSpec.named(model, corpus.settings)
    spec = spec.changed(settings or {}).with_features(features)
    options = TrainSettings(
        seed=seed,
        threads=threads,
        memory_gb=memory_gb,
        refit=bool(refit),
        calibrate=bool(calibrate),
        tune=TuneSettings(trials),
        metrics=MetricSettings(k, monitor, by_name(metrics)),
        trainer=read(TrainerSettings, trainer or {}),
        embeddings=Embeddings("file", path=str(embeddings)) if embeddings else Embeddings(),
        encoder=read(
            Pretrained, encoder if isinstance(encoder, Mapping) else {"name": str(encoder)}
        ),
    )
    with TemporaryDirectory() as scratch, messages(verbose):
        for name, value in {"trainer": trainer, "embeddings": embeddings}.items():
            if value and name not in spec.needs:
                logger.warning(f"this model does not use {name}, so that argument has no effect")
        if search and not trials:
            logger.warning("search has no effect unless trials is above 0")
        workspace = Workspace(Path(scratch), Path(scratch, "trials"), user_folder("cache"))
        spec = replace(spec, search=search or spec.search)
        return Tagger.of(train(corpus, spec, options, workspace).tagger)


def evaluate(
    tagger: Tagger, corpus: Corpus, k: Sequence[int] = MetricSettings.k, *, metrics: Metrics = None
) -> dict[str, float]:
    """Score a tagger on the corpus's test set, and return each metric as a number, not in percent.

    Args:
        tagger: A trained model. If it comes from other data than the corpus's training set, that
            set goes unused, and a warning says so.
        corpus: The data, from `load_corpus`. It must have a test set.
        k: The cut-offs of the metrics.
        metrics: Further metrics of your own, which are subclasses of `xmtc.metrics.DocumentMetric`
            or their instances. A mapping names them, and otherwise their classes do.
    """
    from xmtc.training import evaluation, memory  # This loads torch, which takes seconds.

    settings = MetricSettings(k, custom=by_name(metrics))
    scoring = evaluation.scoring_of(corpus, settings)
    memory.require_ranking_room(len(corpus.test), scoring.top_k, machine.usable_memory())
    scoring.try_out(corpus.test.labels)
    scores = evaluation.evaluate(tagger, corpus, settings).metrics
    if not evaluation.is_trained_on(tagger, corpus):
        logger.warning(
            f"only the corpus's {len(corpus.test):,} test documents were scored, and the tagger "
            f"does not seem to have been trained on its other {len(corpus.known_digests):,}; to "
            "score a whole file, use tagger.evaluate(FILE)"
        )
    return scores
