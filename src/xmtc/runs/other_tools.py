"""This module turns another tool's predictions into a run, which joins the report's tables."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.corpus import Corpus
from xmtc.data.formats import npz
from xmtc.data.formats.archives import file_on_disk, open_unpacked
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import json_rows
from xmtc.errors import require
from xmtc.files import fingerprint, sha256
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.record import describe_data, note_custom_metrics, write_predictions
from xmtc.runs.result import Findings, Provenance
from xmtc.support import machine
from xmtc.training.evaluation import scoring_of
from xmtc.training.memory import require_keeping_room, require_ranking_room
from xmtc_baselines import Ranking
from xmtc_baselines.selection import top_k

# A row has its line number, its labels, and perhaps their scores.
Row = tuple[int, list[Any], list[float] | None]
_SCORED = re.compile(r"(.+):([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)", re.IGNORECASE)
_BLOCK_ROWS = 1024
_UNSCORED = "must give each of its labels one score, which is a number"


def score(
    name: str,
    path: Path,
    config: Config,
    train_seconds: float | None = None,
    provenance: Provenance | None = None,
) -> RunFolder:
    """Score the predictions at `path` on the config's test set, and write a run folder."""
    require(name.strip(), "the tool needs a name")
    is_time = train_seconds is None or 0 <= train_seconds < math.inf
    require(is_time, f"--train-seconds must be a number of 0 or more, got {train_seconds}")
    config = Config(config.values | {"model": {"name": name, "uses": []}})  # A tool has no config.
    corpus, source = config.load_corpus(), Source(path)
    scoring = scoring_of(corpus, config.settings.metrics)
    require_ranking_room(len(corpus.test), scoring.top_k, machine.usable_memory())
    require_keeping_room(len(corpus.test), config.settings.keep_top, machine.usable_memory())
    scoring.try_out(corpus.test.labels)
    ranking = _read(source, corpus, scoring.top_k, max(scoring.top_k, config.settings.keep_top))
    if len(ranking.labels) != len(corpus.test):
        counts = f"has {len(ranking.labels):,} rows, but the test set has {len(corpus.test):,}"
        raise source.error(f"{counts}; give one for each test document, in order")

    digest = fingerprint(name, sha256(file_on_disk(path) or path), path.name, corpus.fingerprint)
    folder = RunFolder(Path(config.places.out, f"{config.title}-{digest[:10]}"))
    folder.start(config)
    metrics, by_document = scoring.score_in_detail(ranking, corpus.test.labels)
    write_predictions(folder, config, corpus, ranking, by_document)
    findings = Findings(
        external=path.name,
        data=describe_data(config, corpus),
        metrics=metrics,
        seconds={} if train_seconds is None else {"train": train_seconds},
        warnings=corpus.warnings + source.warnings,
    )
    findings.update(provenance or Provenance())
    note_custom_metrics(findings, scoring.custom)
    folder.write_result(config, "finished", findings)
    return folder


def _read(source: Source, corpus: Corpus, k: int, keep: int) -> Ranking:
    """Read the top `keep` of each row, without the labels that the corpus's filter takes out.

    A label that the dataset lacks keeps its rank, as a miss. The ranking has at least k columns,
    but otherwise no more than the file fills, so that a report knows which cut-offs it can score.
    """
    ids = {name: number for number, name in enumerate(corpus.label_names)}
    rows, n_named, n_known, longest, after_filter = [], 0, 0, 0, keep
    given = zip(_rows(source, corpus, keep), _filtered_labels(corpus), strict=False)
    for (number, labels, scores), filtered in given:
        scores = scores or [1 / place for place in range(1, len(labels) + 1)]
        if len(scores) != len(labels) or not all(map(_is_score, scores)):
            raise source.error(_UNSCORED, number)
        if len(set(map(str, labels))) < len(labels):
            raise source.error("has a label twice; give each once", number)
        kept = (pair for pair in zip(labels, scores, strict=True) if str(pair[0]) not in filtered)
        best = sorted(kept, key=lambda pair: -pair[1])[:keep]
        longest = max(longest, len(best))
        if len(best) < len(labels):
            after_filter = min(after_filter, len(best))
        if len(best) < min(k, len(labels)):
            source.notice(f"rows with too few labels for the top {k} after the filter", number)
        found = np.array([ids.get(str(label), -1) for label, _ in best], np.int32)
        rows.append((found, np.array([value for _, value in best], np.float32)))
        if (found < 0).any():
            source.notice("rows with a label that the dataset lacks", number)
        n_named, n_known = n_named + len(found[:k]), n_known + int((found[:k] >= 0).sum())
    if not n_known or 2 * n_known < n_named:
        example = corpus.label_names[0]
        raise source.error(f"has few or none of the dataset's labels; name them as in {example!r}")
    ranking = Ranking.blank(len(rows), max(k, longest))
    for at, (found, values) in enumerate(rows):
        ranking.labels[at, : len(found)], ranking.scores[at, : len(found)] = found, values
    return ranking.top(max(k, after_filter))


def _filtered_labels(corpus: Corpus) -> Iterator[set[str]]:
    """Yield the labels that are filtered for each test document, and none for any further row."""
    if (pairs := corpus.filter) is not None:
        for start, stop in pairwise(pairs.indptr.tolist()):
            yield {corpus.label_names[label] for label in pairs.indices[start:stop].tolist()}
    yield from repeat(set())


def _is_score(value: object) -> bool:
    return isinstance(value, int | float) and not math.isnan(value)


def _rows(source: Source, corpus: Corpus, k: int) -> Iterator[Row]:
    """Yield each document's predictions from an npz file, JSON Lines, or lines of labels."""
    if npz.is_npz(source):
        yield from _from_arrays(source, corpus, k)
    elif source.head and source.head[0].lstrip().startswith("{"):
        for number, fields in json_rows.lines(source, ReadOptions()):
            labels, scores = fields.get("labels"), fields.get("scores")
            if not isinstance(labels, list) or not isinstance(scores, list | None):
                raise source.error('write {"labels": [...], "scores": [...]}', number)
            yield number, labels, scores
    else:
        known = set(corpus.label_names)
        for number, line in source.lines():
            if number == 1 and _is_shape(line, source.head[1:], len(corpus.test)):
                continue
            # fastText's predict-prob puts a space between a label and its score.
            line = re.sub(r"(__label__\S+) (?=[\d.])", r"\1:", line)
            words = [word.removeprefix("__label__") for word in line.split()]
            pairs = [
                match for word in words if word not in known and (match := _SCORED.fullmatch(word))
            ]
            if words and len(pairs) == len(words):
                yield number, [pair[1] for pair in pairs], [float(pair[2]) for pair in pairs]
            elif any(word not in known and word.rpartition(":")[0] in known for word in words):
                raise source.error(_UNSCORED, number)
            else:
                yield number, words, None


def _is_shape(line: str, later: list[str], n_rows: int) -> bool:
    """Tell whether a first line is `rows labels`, as above a sparse matrix that is kept as text."""
    return bool(re.fullmatch(rf"{n_rows}\s+\d+\s*", line)) and all(":" in each for each in later)


def _from_arrays(source: Source, corpus: Corpus, k: int) -> Iterator[Row]:
    """Read a sparse matrix of scores, or the two arrays of a run's predictions.npz."""
    source.unit = "row"
    with open_unpacked(source.path) as stream, np.load(stream) as file:
        arrays = {name: file[name] for name in ("labels", "scores") if name in file}
    is_by_number = "labels" not in arrays and all(map(str.isdecimal, corpus.label_names))
    rows: Iterable[tuple[np.ndarray, np.ndarray | None]]
    if "labels" in arrays:
        labels, scores = arrays["labels"], arrays.get("scores")
        if labels.ndim != 2 or (scores is not None and scores.shape != labels.shape):
            raise source.error("its labels and scores must both be (documents, k)")
        rows = zip(labels, repeat(None) if scores is None else scores, strict=False)
    else:
        rows = _best_entries(npz.read_matrix(source, "labels"), k, corpus.filter)
    names = corpus.label_names
    for number, (row, values) in enumerate(rows, 1):
        filled = row >= 0 if row.dtype.kind in "iu" else row != ""
        by_index = row.dtype.kind in "iu" and not is_by_number
        named = [names[n] if by_index and n < len(names) else n for n in row[filled].tolist()]
        yield number, named, None if values is None else values[filled].tolist()


def _best_entries(
    scores: csr_array, k: int, pairs: csr_array | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each row's best columns and their scores, enough to leave k without the `pairs`."""
    n_pairs = np.zeros(0, int) if pairs is None else np.diff(pairs.indptr)
    for start in range(0, scores.shape[0], _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        yield from zip(*top_k(scores[block], k + int(n_pairs[block].max(initial=0))), strict=True)
