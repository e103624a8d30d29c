"""This module reads and names the labels that are added to a trained tagger."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat, starmap
from pathlib import Path
from typing import Any

from xmtc.data.label_set import Concept, Thesaurus
from xmtc.errors import InputError

logger = logging.getLogger(__name__)

NewLabels = str | os.PathLike[str] | Iterable[str] | Mapping[str, str | Sequence[str]]


def read_new_labels(given: NewLabels, known: Sequence[str]) -> Thesaurus:
    """Return the concepts that `Tagger.with_labels` was given, without any deprecated ones.

    A label that is one of the `known` ones in another spelling gets the spelling of that one.
    """
    # Prediction alone needs none of the readers of label sets.
    from xmtc.data.formats.label_names import match_labels, read_label_set
    from xmtc.data.formats.source import Source

    if isinstance(given, str | os.PathLike):
        if not (path := Path(given).expanduser()).is_file():
            raise InputError(f"{given}: is no file; give a label set's file, or a list of labels")
        concepts, languages = read_label_set(source := Source(path), known)
        for warning in source.warnings:
            logger.warning(warning)
    else:
        concepts, languages = {each.label: each for each in starmap(_concept, _items(given))}, []
    spelling = {new: old for old, new in match_labels(known, set(known), concepts).found.items()}
    spelling |= {label: label for label in known}
    if merged := [f"{new!r} for {old!r}" for new, old in spelling.items() if new != old]:
        logger.warning(
            f"{len(merged):,} of the new labels match a known one by name or notation, and are "
            f"taken for it: {', '.join(merged[:3])}{', ...' if merged[3:] else ''}"
        )
    in_use = (concept for concept in concepts.values() if not concept.is_deprecated)
    respelled = (each._replace(label=spelling.get(each.label, each.label)) for each in in_use)
    return Thesaurus({concept.label: concept for concept in respelled}, languages)


def with_known_names(
    concepts: Iterable[Concept], known: Sequence[str], captions: Sequence[str]
) -> list[Concept]:
    """Give each concept that has no name the caption of its label, if that is a known one."""
    named = {label: name for label, name in zip(known, captions, strict=False) if name != label}
    return [
        each._replace(names={"": named[each.label]})
        if not each.names and each.label in named
        else each
        for each in concepts
    ]


def captions_with(
    added: Iterable[Concept], labels: Sequence[str], earlier: Sequence[str]
) -> list[str] | None:
    """Return each label's caption, or None if none has a name. The first have `earlier` ones."""
    named = {concept.label: concept.caption for concept in added if concept.names}
    if not (earlier or named):
        return None
    captions = [*earlier, *labels[len(earlier) :]]
    return [named.get(label, caption) for label, caption in zip(labels, captions, strict=True)]


def _items(given: Any) -> Iterable[tuple[Any, Any]]:
    """Return each label with its names. A Series whose index has strings maps labels to names."""
    if hasattr(given, "columns") or not isinstance(given, Iterable):
        raise InputError(
            "give the new labels as a list, as a mapping of each label to its name, or as a file; "
            f"got {type(given).__name__}"
        )
    items = list(given.items()) if hasattr(given, "items") else []
    is_keyed = isinstance(given, Mapping) or any(isinstance(key, str) for key, _ in items)
    return items if is_keyed else zip(given, repeat(()))


def _concept(label: Any, names: Any) -> Concept:
    texts = [label, *names] if isinstance(names, list | tuple) else [label, names]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        given = " with ".join(map(repr, texts))
        raise InputError(
            f"a new label and its names must be strings that are not blank, got {given}"
        )
    return Concept(str(label), {"": texts[1]} if texts[1:] else {}, texts[2:])
