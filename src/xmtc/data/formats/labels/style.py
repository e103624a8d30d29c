"""This module finds out how a dataset writes its labels, and reads cells that are written so."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from typing import Any

from xmtc.data.formats.labels import separators
from xmtc.data.formats.labels.cells import NoneApplies, NotALabel, as_structure, labels_of
from xmtc.data.formats.labels.separators import Cells
from xmtc.data.formats.labels.splitting import Separator, splitter
from xmtc.data.formats.options import Layout
from xmtc.data.formats.source import Source
from xmtc.data.formats.values import NO, YES, Displayed, as_text, excerpt

LabelReader = Callable[[Any], Sequence[str]]

WEIGHTED = re.compile(r"(.*?[^:])(::?)\s*(-?(?:0|[1-9]\d*|(?=\.\d))(?:\.\d*)?(?:[eE][-+]?\d+)?)")
_BITS = {"0": False, "0.0": False, "0.": False, "false": False}
_BITS |= {"1": True, "1.0": True, "1.": True, "true": True}
_URI = re.compile(r"<(\w+:[^\s<>]+)>")
_SAMPLE = 2000  # So many different cells show whether labels have weights, or are multi-hot.


@dataclass
class LabelSurvey:
    """A `LabelSurvey` collects label cells, and then tells how they are written."""

    _texts: Cells = field(default_factory=Counter)
    _lists: list[list[Any]] = field(default_factory=list)
    _sample: "LabelSurvey | None" = None

    def end_sample(self) -> None:
        """Let only the cells so far decide whether labels have weights, unless that is decided."""
        first = Counter(dict(islice(self._texts.items(), _SAMPLE)))
        self._sample = self._sample or LabelSurvey(first, list(self._lists))

    def add(self, cells: Iterable[Any]) -> None:
        for cell in cells:
            if isinstance(cell, list):
                if cell and len(self._lists) < _SAMPLE:
                    self._lists.append(cell)
            elif not isinstance(cell, dict | Displayed) and (text := as_text(cell).strip()):
                self._texts[text] += 1

    def settle(self, layout: Layout, choose: Callable[[Cells], Separator]) -> Layout:
        """Return `layout` with what it leaves open filled in. `choose` finds the separator."""
        texts, lists = self._plain_texts_and_lists()
        separator, is_weighted = layout.label_separator, layout.weighted_labels
        sample = list(islice(texts, _SAMPLE))
        if separator == "auto" and _are_multi_hot(sample, lists):
            separator = "multi_hot"
        elif separator == "auto" and texts:  # Lists need none.
            separator = choose(texts)
        if is_weighted is None:
            if self._sample:
                texts, lists = self._sample._plain_texts_and_lists()
                sample = list(texts)
            rows = [*map(splitter(separator), sample), *lists]
            is_weighted = separator != "multi_hot" and _have_weights(rows)
        return replace(layout, label_separator=separator, weighted_labels=is_weighted)

    def _plain_texts_and_lists(self) -> tuple[Cells, list[list[Any]]]:
        texts: Cells = Counter()
        lists = list(self._lists)
        for text, n in self._texts.items():
            with suppress(NotALabel):  # The reader will say on which line.
                if (value := as_structure(text)) is None:
                    texts[text] = n
                elif isinstance(value, list) and value and len(lists) < _SAMPLE:
                    lists.append(value)
        return texts, lists


def cell_reader(layout: Layout) -> LabelReader:
    """Return a function that gives the labels in a cell, or raises `NotALabel`."""
    if layout.label_separator == "multi_hot":
        return _read_multi_hot
    split, is_weighted = splitter(layout.label_separator), layout.weighted_labels

    def tidied(labels: Sequence[str]) -> Sequence[str]:
        if not labels:
            return labels
        names = [name for label in labels if (name := unicodedata.normalize("NFC", label).strip())]
        return _without_weights(names) if is_weighted else names

    @lru_cache(maxsize=1 << 14)
    def read_text(cell: str) -> Sequence[str]:
        if (value := as_structure(cell)) is not None:
            return read(value)
        return tidied(split(_URI.sub(r"\1", cell) if "<" in cell else cell))

    def read(cell: Any) -> Sequence[str]:
        if isinstance(cell, list):
            kinds = set(map(type, cell))
            if len(cell) > 2 and _is_repeated_bits(cell):
                raise NotALabel(
                    "has a list of zeros and ones under '{field}'; if it has one for each label, "
                    "set dataset.label_separator=multi_hot"
                )
            if kinds <= {str, int}:
                return tidied(cell if int not in kinds else list(map(str, cell)))
        if isinstance(cell, list | dict):
            return tidied(labels_of(cell))
        return tidied([cell]) if isinstance(cell, Displayed) else read_text(as_text(cell))

    return read


def line_reader(source: Source, cells: Iterable[str], given: Layout) -> tuple[LabelReader, Layout]:
    """Return the reader for the labels of a format of lines, and how `cells` showed them to be.

    Words between spaces are labels exactly as they stand, whatever brackets they have.
    """
    survey, cells = LabelSurvey(), list(cells)
    survey.add(cells)
    layout = survey.settle(Layout().with_style_of(given), separators.choose_for_lines)
    separator, filled = layout.label_separator, [cell for cell in cells if cell.strip()]
    are_lists = bool(filled) and all(re.match(r"""\s*[\[{]\s*["'{\]\d]""", c) for c in filled)
    if are_lists or separator not in ("auto", "space", ("comma", "space")):
        return cell_reader(layout), layout
    if given.label_separator == "auto" and (name := separators.name_with_spaces(Counter(filled))):
        source.remark(
            f"the words of {excerpt(name)} occur only together, but were read as several labels; "
            "set dataset.label_separator=none to make them one label, or space to keep them apart"
        )

    def split(cell: str) -> Sequence[str]:
        words = (cell if isinstance(separator, str) else cell.replace(",", " ")).split()
        return _without_weights(words) if layout.weighted_labels else words

    return split, replace(layout, label_separator="auto")


def labels_on(source: Source, line: int | None, read: LabelReader, cell: str) -> Sequence[str]:
    """Read the labels of a file that is no table. An error names the file and the line."""
    try:
        return read(cell)
    except NotALabel as error:
        raise source.error(error.naming("labels"), line) from None


def read_flag(cell: Any, label: str) -> Sequence[str]:
    """Return `label` if the cell of its column says yes."""
    word = as_text(cell).strip().lower()
    if word in YES:
        return (label,)
    if word and word not in NO:
        raise NotALabel(
            f"has {excerpt(cell, 40)} under '{{field}}'; write 1 or 0, or name the columns of "
            "labels with dataset.label_fields"
        )
    return NoneApplies() if word else ()


def _bits(cell: Any) -> list[bool] | None:
    """Return the zeros and ones of "0101", "0,1,0,1" or [0, 1, 0, 1], and None for other cells."""
    if not isinstance(items := as_structure(cell), list):
        text = as_text(cell).strip()
        items = list(text) if text.isdecimal() else re.findall(r"[^\s,;|]+", text)
    if any(isinstance(item, list | dict) for item in items):
        return None
    words = [as_text(item).lower() for item in items]
    return [_BITS[word] for word in words] if _BITS.keys() >= set(words) else None


def _is_repeated_bits(items: list[Any]) -> bool:
    return items[0] in (0, 1, "0", "1") and len(set(_bits(items) or ())) == 2


def _are_multi_hot(texts: Sequence[str], lists: Sequence[list[Any]]) -> bool:
    """Return whether all cells have a 0 or a 1 for each of the same labels."""
    rows: set[tuple[bool, ...]] = set()
    for cell in (*texts, *lists):
        if not (bits := _bits(cell)):
            return False
        rows.add(tuple(bits))
    if len(widths := set(map(len, rows))) != 1 or max(widths) < 2:
        return False
    if len({bit for row in rows for bit in row}) < 2:
        return False
    if any(map(str.isdecimal, texts)):  # Codes such as 1000 and 1010 agree in some digit.
        places = list(zip(*rows, strict=True))
        return len(rows) > 2 and len(places) > 3 and not any(map(all, places))
    return max(widths) > 2 or len(rows) > 1


def _read_multi_hot(cell: Any) -> Sequence[str]:
    if (bits := _bits(cell)) is None:
        raise NotALabel(
            f"has {excerpt(cell)} under '{{field}}', which is not a 0 or 1 for each label; "
            "correct it, or set dataset.label_separator"
        )
    return [str(at) for at, bit in enumerate(bits) if bit] or (NoneApplies() if bits else ())


def _have_weights(rows: Sequence[Sequence[Any]]) -> bool:
    """Return whether labels are plainly written as label:weight, unlike the code ddc:004.6."""
    matches: list[re.Match[str]] = []
    for row in rows:
        items = [item.strip() if isinstance(item, str) else "?" for item in row]
        pairs = [pair for item in items if item and (pair := WEIGHTED.fullmatch(item))]
        if len({pair[1] for pair in pairs}) < len(set(items) - {""}):
            return False
        matches += pairs
    names, signs, weights = ({match[part] for match in matches} for part in (1, 2, 3))
    if len(names) < 2:
        return False
    are_shares = all(0 <= float(weight) <= 1 for weight in weights)
    are_fractions = all("." in weight for weight in weights)
    are_many = len(names) > 2 * len(weights)  # Versions, as in python:3.8, outnumber their names.
    if all(re.fullmatch(r"0|[1-9]\d*", name) for name in names):
        return signs == {"::"} or are_shares or are_fractions or are_many or "0" in names
    # Without a fraction, "urgent:0" and "urgent:1" may as well be two labels.
    is_plain = weights == {"1"} or any("." in weight for weight in weights)
    return (are_fractions and are_many) or (are_shares and is_plain)


def _without_weights(labels: list[str]) -> Sequence[str]:
    """Return the labels whose weights are above 0. A label without a weight counts too."""
    pairs = ((label, WEIGHTED.fullmatch(label)) for label in labels)
    kept = [p[1].strip() if p else label for label, p in pairs if not p or float(p[3]) > 0]
    return kept or (NoneApplies() if labels else ())
