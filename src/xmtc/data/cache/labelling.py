"""This module settles a corpus's labels: their ids, their names, and which may be suggested."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, filterfalse
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.display import Display
from xmtc.data.formats import label_names
from xmtc.data.formats.label_names import Matching, Names
from xmtc.data.formats.label_texts import LabelTexts
from xmtc.data.formats.source import Source
from xmtc.data.formats.values import excerpt
from xmtc.data.label_set import Concept, Thesaurus
from xmtc.data.ragged import Ragged


class DataLabels(NamedTuple):
    """`DataLabels` are the labels of a dataset's documents, as the files write them.

    Attributes:
        every: All of them, also those that only the test set has.
        declared: Those that a file's header declares, in its order.
        known: Those that are declared, or that occur in training or validation.
        trained: Those that occur in training.
        dropped: The labels that `label_fraction` has taken out, which are in none of the others.
    """

    every: Sequence[str]
    declared: Sequence[str] = ()
    known: Collection[str] = ()
    trained: Collection[str] = ()
    dropped: Collection[str] = ()


@dataclass
class Labelling:
    """A `Labelling` holds a corpus's labels in their final order. `Corpus` explains most fields.

    Attributes:
        ids: The id of each label as the files write it. With a label set, several may share one.
        concepts: What methods may know of each label. It is None if no file describes the labels.
        rests: With `dataset.label_texts`, what follows each label's caption in its text, or None
            for a label without a text. They take the place of `concepts`.
    """

    ids: dict[str, int]
    labels: list[str]
    n_known: int
    concepts: list[Concept] | None = None
    rests: list[str | None] | None = None
    suggestible: list[int] | None = None
    captions: list[str] | None = None
    display: Display = field(default_factory=Display)
    warnings: list[str] = field(default_factory=list)

    def matrix(self, written: Sequence[str], rows: Ragged) -> csr_array:
        """Return the label matrix of documents whose labels are positions in `written`."""
        ids = np.array([self.ids.get(label, -1) for label in written], np.int32)
        renumbering = Ragged.from_lengths(ids[ids >= 0], ids >= 0).counts(len(self.labels))
        return (rows.counts(len(ids)) @ renumbering).sorted_indices().sign()


def settle_labels(
    data: DataLabels, names_file: Source | None, set_file: Source | None, language: str | None
) -> Labelling:
    """Number and name the labels, with any files of `dataset.label_names` and `.label_set`."""
    if not (file := set_file or names_file):
        return _numbered(data)
    names = label_names.read_names(names_file, data.every) if names_file else Names({}, [])
    written = {label: label for label in data.every}
    if names_file and names.is_numbered:
        order = label_names.language_order(names_file, names.languages, language)
        written = label_names.numbers_as_names(names_file, names, data.every, order)

    thesaurus = Thesaurus({}, [])
    if set_file:
        thesaurus = label_names.read_label_set(set_file, {written[x] for x in data.known})
        labelling = _within(thesaurus, set_file, data, written)
    else:
        labelling = _numbered(data)
        labelling.labels = [written[label] for label in labelling.labels]

    languages = list(dict.fromkeys([*thesaurus.languages, *names.languages]))
    order = label_names.language_order(file, languages, language)
    _name(labelling, thesaurus, names, order)
    if not thesaurus.languages and (names.is_numbered or not names_file):
        labelling.captions = None  # The labels are their own names.
    labelling.warnings = [w for each in (names_file, set_file) if each for w in each.warnings]
    return labelling


def settle_described(data: DataLabels, declared: Sequence[str], texts: LabelTexts) -> Labelling:
    """Number the labels, which `texts` describe in the order of `declared`. Each may be given."""
    labelling = _numbered(data)
    rows = [row for row, label in enumerate(declared) if label in labelling.ids]
    labelling.captions = [texts.titles[row] or declared[row] for row in rows]
    labelling.rests = [texts.rests[row] if texts.titles[row] else None for row in rows]
    labelling.suggestible = list(range(len(rows)))
    return labelling


def _name(labelling: Labelling, thesaurus: Thesaurus, names: Names, order: list[str]) -> None:
    """Fill in the concepts, and the names to show, whose languages are tried in `order`.

    `names` may list the test set's labels. So beside a label set they only fill gaps in what is
    shown, and no method sees them.
    """
    of_data = {at: names.of(label) for label, at in labelling.ids.items()}
    listed, shown = [], []
    for at, label in enumerate(labelling.labels):
        concept = thesaurus.concepts.get(label) or Concept(label)
        listed.append(concept._replace(names=_in_order(concept.names, order)))
        own = {**(of_data.get(at) or names.of(label)), **concept.names}
        shown.append(concept._replace(names=_in_order(own, order)))
    labelling.concepts = listed if thesaurus.concepts else shown
    labelling.captions = [concept.caption for concept in shown]
    labelling.display = Display.of(shown, order)


def _in_order(names: Mapping[str, str], languages: Sequence[str]) -> Mapping[str, str]:
    return {each: names[each] for each in languages if each in names} if len(names) > 1 else names


def _numbered(data: DataLabels) -> Labelling:
    """Give each label an id.

    Labels that the file's header declares keep their numbers. The other known labels follow,
    sorted. Labels that occur only in the test set come last, so that the test set has no influence
    on any id that a model uses.
    """
    known = set(data.known)

    def key(label: str) -> tuple[bool, float, str]:
        return label not in known, len(label) if label.isdecimal() else math.inf, label

    others = filterfalse(set(data.declared).__contains__, data.every)
    labels = [*data.declared, *sorted(others, key=key)]
    return Labelling(dict(zip(labels, count())), labels, len(known))


def _within(
    thesaurus: Thesaurus, file: Source, data: DataLabels, written: Mapping[str, str]
) -> Labelling:
    """Number the labels of the data and of the set, where each takes the set's spelling."""
    concepts = thesaurus.concepts
    known, trained = ({written[label] for label in part} for part in (data.known, data.trained))
    matching = label_names.match_labels([*written.values(), *data.dropped], known, concepts)
    meant = {label: matching.found.get(name, name) for label, name in written.items()}
    dropped = {matching.found.get(label) for label in data.dropped}.difference(meant.values())
    listed = [label for label in concepts if label not in dropped]

    def respelled(labels: Collection[str], more: Sequence[str] = ()) -> list[str]:
        return list(dict.fromkeys([*map(meant.__getitem__, labels), *more]))

    labelling = _numbered(
        DataLabels(
            respelled(data.every, listed), respelled(data.declared), respelled(data.known, listed)
        )
    )
    labelling.ids = {label: labelling.ids[meant[label]] for label in data.every}

    in_use = {label for label, concept in concepts.items() if not concept.is_deprecated}
    if trained and in_use.isdisjoint(map(matching.found.get, trained)):
        raise file.error(_why_none_is_in_use(concepts, matching, trained))
    labelling.suggestible = [at for at, label in enumerate(labelling.labels) if label in in_use]
    for doubt in _doubts(concepts, matching, known):
        file.remark(doubt)
    return labelling


def _doubts(concepts: Mapping[str, Concept], matching: Matching, known: set[str]) -> Iterator[str]:
    """Yield a warning for each kind of training label that is not simply a label of the set."""
    found, ambiguous = matching.found, matching.ambiguous

    def meanings(label: str) -> str:
        if label in ambiguous:
            return f", which may be {' or '.join(map(excerpt, ambiguous[label][:3]))}; write its id"
        return f", taken for {excerpt(found[label])}" if found.get(label, label) != label else ""

    never = "and so are never suggested"
    kinds = {
        f"are not in this label set, {never}": known - found.keys() - ambiguous.keys(),
        f"fit several of its labels, {never}": known & ambiguous.keys(),
        f"are deprecated, {never}": {
            x for x in known & found.keys() if concepts[found[x]].is_deprecated
        },
        "are written in another way than the rest": known.intersection(matching.unusual),
    }
    for kind, labels in kinds.items():
        if labels:
            example = f"{excerpt(min(labels))}{meanings(min(labels))}"
            yield f"training labels that {kind}: {len(labels):,}, such as {example}"


def _why_none_is_in_use(
    concepts: Mapping[str, Concept], matching: Matching, trained: set[str]
) -> str:
    if not trained.isdisjoint(matching.found):
        return "marks all the training labels that it has as deprecated; check that column"
    ours, theirs = min(trained), next(iter(concepts), "")
    ending = next((label for label in concepts if label.endswith((f"/{ours}", f":{ours}"))), None)
    if ours in matching.ambiguous:
        cause = "that fits several of its labels, so write ids in the documents"
    elif ending:
        theirs, cause = ending, "the documents seem to lack the prefix"
    elif all(map(str.isdecimal, trained)) and not theirs.isdecimal():
        cause = (
            "if its row n names the label n, give the file as dataset.label_names too, or only as "
            "dataset.label_texts"
        )
    else:
        cause = (
            "it may be another vocabulary, or write its ids in another way, or the documents' "
            "labels may need another dataset.label_separator"
        )
    return (
        f"has none of the {len(trained):,} training labels as an id, a notation or a name. They "
        f"look like {excerpt(ours)}, and its own like {excerpt(theirs)}; {cause}"
    )
