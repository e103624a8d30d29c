"""This module finds the concept that each of the data's labels stands for."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from xmtc.data.label_set import Concept, own_names, spaced


class Matching(NamedTuple):
    """A `Matching` links the labels as the documents write them to those of a label set.

    Attributes:
        found: The set's label for each label that means exactly one.
        ambiguous: The set's labels for each label that may mean several.
        unusual: The labels that were found in another way than most, such as by name among URIs.
    """

    found: dict[str, str]
    ambiguous: dict[str, list[str]]
    unusual: list[str]


def bare(label: str) -> str:
    """Return a label without the marks of its format, as in Annif's <uri> or __label__tea."""
    is_enclosed = label.startswith("<") and label.endswith(">")
    return label[1:-1] if is_enclosed else label.removeprefix("__label__")


def folded(label: str) -> str:
    """Return a label without its marks and its case, and with spaces for hyphens."""
    return spaced(bare(label)).casefold()


def match_labels(
    labels: Iterable[str], known: Collection[str], concepts: Mapping[str, Concept]
) -> Matching:
    """Look each label up as an id, a notation and a preferred name.

    A number may be one concept's id and another's notation. So the way that finds the most of
    `known`, which are the labels of training and validation, is tried first.
    """
    labels = list(labels)
    if all(label in concepts for label in labels):
        return Matching({label: label for label in labels}, {}, [])
    ways = [
        [_index(concepts, lambda c: [c.label], bare)],
        [_index(concepts, lambda c: c.notations, bare)],
        [_index(concepts, lambda c: c.names.values(), str), _index(concepts, _words, folded)],
    ]

    def look_up(label: str, way: int) -> list[str]:
        return next(filter(None, (index(label) for index in ways[way])), [])

    order = sorted(range(len(ways)), key=lambda way: -sum(bool(look_up(x, way)) for x in known))
    matching = Matching({}, {}, [])
    for label in labels:
        way = next((way for way in order if look_up(label, way)), order[0])
        meant = look_up(label, way)
        meant = [each for each in meant if each == bare(label)] or meant
        meant = [each for each in meant if not concepts[each].is_deprecated] or meant
        if len(meant) > 1:
            matching.ambiguous[label] = meant
        elif meant:
            matching.found[label] = meant[0]
            if way != order[0] and bare(label) != meant[0]:
                matching.unusual.append(label)
    return matching


def _words(concept: Concept) -> list[str]:
    return [*concept.names.values(), *own_names(concept.label)]


def _index(
    concepts: Mapping[str, Concept],
    spellings: Callable[[Concept], Iterable[str]],
    normalised: Callable[[str], str],
) -> Callable[[str], list[str]]:
    """Return a function that gives the concepts which have a label among their spellings."""
    owners = defaultdict(list)
    for concept in concepts.values():
        for spelling in set(map(normalised, spellings(concept))):
            owners[spelling].append(concept.label)
    return lambda label: owners.get(normalised(label), [])
