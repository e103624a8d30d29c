"""This module reads Weka's ARFF files, dense or sparse, as Mulan and MEKA use them.

ARFF itself does not say which attributes are labels. Mulan lists them in an XML file. MEKA counts
them in the relation's name: 'Music: -C 6' means the first six, and -C -6 the last six.
"""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.formats.archives import open_unpacked
from xmtc.data.formats.blocks import Block, Contents, Labels, batched
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.ragged import Ragged
from xmtc.errors import InputError

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s*(.+)""", re.IGNORECASE
)
_LABEL_COUNT = re.compile(r"(?i:@relation)\s[^:]*:(?:.*\s)?-C\s+(-?\d{1,9})(?![\d.])")
_LARGEST = float(np.finfo(np.float32).max)


class _Attribute(NamedTuple):
    """An `_Attribute` is one column that the header declares."""

    name: str
    values: dict[str, float] | None  # the number for each nominal value; None if numeric
    may_be_missing: bool = False


class _Header(NamedTuple):
    """A `_Header` holds the attributes, and MEKA's count of labels, which is 0 if there is none."""

    attributes: list[_Attribute]
    label_count: int


def read_label_xml(source: Source) -> list[str]:
    """Return the names of the labels in Mulan's XML file."""
    with open_unpacked(source.path) as stream:
        try:
            elements = ElementTree.parse(stream).iterfind(".//{*}label[@name]")
        except (ElementTree.ParseError, LookupError, ValueError) as error:  # or a rare encoding
            raise source.error(f"is not XML ({error}); give Mulan's file of labels") from None
    return [element.attrib["name"] for element in elements]


def is_unrelated(xml: Source, source: Source) -> bool:
    """Return whether the ARFF file `source` marks its own labels, and `xml` lists none of them."""
    try:
        header = _read_header(source, _lines(source))
    except InputError:  # the reader reports it, if the file is ARFF at all
        return False
    if not header.label_count:
        return False
    try:
        return {attribute.name for attribute in header.attributes}.isdisjoint(read_label_xml(xml))
    except InputError:
        return True


def read(source: Source, options: ReadOptions) -> Contents:
    """Read an ARFF file, whose labels are `options.label_attributes` or else those of MEKA's -C."""
    lines = _lines(source)
    header = _read_header(source, lines)
    attributes = header.attributes
    choose = _labels_to_ignore if options.ignore_labels else _labels_to_learn
    wanted = choose(source, header, set(options.label_attributes))
    is_label = np.array([attribute.name in wanted for attribute in attributes])
    label_names = [attribute.name for attribute in attributes if attribute.name in wanted]
    if options.ignore_labels:  # Documents that are yet to be tagged have "?" for their labels.
        attributes = [a._replace(may_be_missing=a.name in wanted) for a in attributes]

    def blocks() -> Iterator[Block]:
        for batch in batched(_rows(source, lines, attributes)):
            columns = Ragged.from_lists(batch)
            values = np.array([value for row in batch for value in row.values()], np.float32)
            shape = (len(batch), len(attributes))
            matrix = csr_array((values, columns.values, columns.offsets), shape=shape)
            matrix.eliminate_zeros()
            matrix.sort_indices()
            labels = matrix[:, is_label] > 0
            rows = Ragged(labels.indices, labels.indptr)
            yield Block(matrix[:, ~is_label], Labels(rows, label_names))

    n_features = len(attributes) - len(label_names)
    return Contents(blocks(), is_text=False, n_features=n_features, label_names=label_names)


def _labels_to_learn(source: Source, header: _Header, listed: set[str]) -> set[str]:
    """Return the attributes that Mulan's XML has `listed` if the file has them all, or MEKA's."""
    missing = listed.difference(attribute.name for attribute in header.attributes)
    if listed and not missing:
        return listed
    if header.label_count:
        if missing:
            source.remark(
                f"has no attribute {min(missing)!r}, which dataset.label_xml lists, so its labels "
                f"are those of -C {header.label_count} in its @relation"
            )
        return _counted_labels(source, header)
    if missing:
        raise source.error(f"has no attribute {min(missing)!r}; check dataset.label_xml")
    raise source.error(
        "does not say which attributes are labels; set dataset.label_xml to Mulan's XML, or count "
        "them as MEKA does: @relation 'name: -C 6' for the first six, or -C -6 for the last six"
    )


def _labels_to_ignore(source: Source, header: _Header, of_model: set[str]) -> set[str]:
    """Return the attributes that are not features of the documents to be tagged.

    MEKA's count also covers labels that the model lacks. It is not believed if the model's labels
    lie elsewhere, or if the file has none of them: they may have been removed from it.
    """
    present = of_model.intersection(attribute.name for attribute in header.attributes)
    if not header.label_count or (of_model and not present):
        return present
    counted = _counted_labels(source, header)
    return counted if present <= counted else present


def _counted_labels(source: Source, header: _Header) -> set[str]:
    attributes, count = header
    if abs(count) >= len(attributes):
        problem = f"has -C {count} in its @relation, but only {len(attributes):,} attributes"
        raise source.error(f"{problem}; correct the number of labels")
    labels = attributes[:count] if count > 0 else attributes[count:]
    if wide := next((a.name for a in labels if len(a.values or ()) > 2), None):
        problem = f"has -C {count} in its @relation, but {wide!r} has more than two values"
        raise source.error(f"{problem}; give each label an attribute {{0,1}} of its own")
    return {attribute.name for attribute in labels}


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    return ((n, text) for n, line in source.lines() if (text := line.strip()) and text[0] != "%")


def _read_header(source: Source, lines: Iterator[tuple[int, str]]) -> _Header:
    attributes: list[_Attribute] = []
    label_count = 0
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return _Header(attributes, label_count)
        if match := _ATTRIBUTE.match(line):
            name = _unquote(match[1])
            try:
                attributes.append(_Attribute(name, _nominal_values(match[2])))
            except ValueError:
                problem = f"attribute {name!r} is not numeric or two-valued"
                raise source.error(
                    f"{problem}; remove it or encode it as numbers", number
                ) from None
        elif match := _LABEL_COUNT.match(line):
            label_count = int(match[1])
        elif not line.lower().startswith("@relation"):
            raise source.error("expected @attribute NAME TYPE, or @data after them", number)
    raise source.error("ends before @data; it may be cut short")


def _nominal_values(kind: str) -> dict[str, float] | None:
    """Return the number for each value of a nominal attribute, or None for a numeric attribute.

    Raises `ValueError` for any other type, and for more than two values that are not numbers.
    """
    if re.match(r"numeric|real|integer", kind, re.IGNORECASE):
        return None
    if not kind.startswith("{"):
        raise ValueError(kind)
    names = [_unquote(cell) for cell in _cells(kind[1 : kind.rindex("}")])]
    try:
        return {name: float(name) for name in names}
    except ValueError:
        if len(names) > 2:
            raise
        yes = next((name for name in names if name.lower() in ("yes", "true", "y", "t")), names[-1])
        return {name: float(name == yes) for name in names}


def _rows(
    source: Source, lines: Iterator[tuple[int, str]], attributes: list[_Attribute]
) -> Iterator[dict[int, float]]:
    # A sparse row leaves out each attribute's first value, which need not mean zero.
    firsts = {i: next(iter(a.values.values())) for i, a in enumerate(attributes) if a.values}
    omitted = {column: value for column, value in firsts.items() if value}
    for number, line in lines:
        try:
            cells = _sparse_cells(line) if line[0] == "{" else _dense_cells(line, len(attributes))
            row: dict[int, float] = {}
            for column, cell in cells:
                if column >= len(attributes):
                    raise ValueError(f"there is no attribute {column}; they count from 0")
                row[column] = row.get(column, 0.0) + _value(cell, attributes[column])
        except ValueError as error:
            raise source.error(str(error), number) from None
        yield omitted | row


def _sparse_cells(line: str) -> list[tuple[int, str]]:
    pairs = [pair.split(None, 1) for pair in line[1:-1].split(",") if pair.strip()]
    if line[-1] != "}" or not all(len(pair) == 2 and pair[0].isdecimal() for pair in pairs):
        raise ValueError("is not a whole sparse row; write {index value, index value}")
    return [(int(column), cell) for column, cell in pairs]


def _dense_cells(line: str, width: int) -> list[tuple[int, str]]:
    cells = _cells(line)
    if len(cells) != width:
        raise ValueError(f"has {len(cells)} values; write one for each of the {width} attributes")
    return list(enumerate(cells))


def _value(cell: str, attribute: _Attribute) -> float:
    if attribute.values and cell in attribute.values:
        return attribute.values[cell]
    cell = _unquote(cell)
    if cell == "?" and attribute.may_be_missing:
        return 0.0
    try:
        value = attribute.values[cell] if attribute.values else float(cell)
    except (KeyError, ValueError):
        value = np.nan
    if not abs(value) <= _LARGEST:
        expected = f"one of {', '.join(attribute.values)}" if attribute.values else "a number"
        raise ValueError(f"{attribute.name!r} is {cell[:40]!r}; replace it with {expected}")
    return value


def _cells(text: str) -> list[str]:
    if "'" not in text:
        return text.split(",")
    try:
        return next(csv.reader([text], quotechar="'", escapechar="\\", skipinitialspace=True))
    except csv.Error:
        raise ValueError("has a stray quote or carriage return; remove it") from None


def _unquote(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return text
