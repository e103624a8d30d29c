"""This module reads what `Tagger.predict` is given: strings, records or a DataFrame."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from xmtc.data.documents import Documents
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats import markup
from xmtc.data.formats.blocks import Contents, Record, Rows, text_contents
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.header import distinct_names
from xmtc.data.formats.tables.records import TableFormat
from xmtc.data.formats.tables.roles import listing
from xmtc.data.formats.tables.sample import FIRST_RECORDS, Sample
from xmtc.data.formats.values import as_text, is_missing
from xmtc.errors import InputError, require
from xmtc.tagging.reading import encode_contents, options_of_model

logger = logging.getLogger(__name__)

_REMEDY = "give a list or one column of texts"
_NAMING_A_FLAG = re.compile(r"; (name|to read) [^;]*--text-field.*", re.DOTALL)


def read_given(
    given: Any, ids: Iterable[Any] | None, vocabulary: Vocabulary, layout: Layout
) -> Iterator[tuple[Documents, Sequence[Any]]]:
    """Yield blocks of documents with their ids, for a model that was trained on `layout`.

    Records are read as the rows of a file are. `ids` take the place of any ids that they have.
    """
    items, given_ids = _items(given), None
    if ids is not None:  # Their number is checked before anything is ranked.
        listed = list(items)
        items, given_ids = iter(listed), iter(_ids(ids, len(listed)))
    source, options = Source(Path(), "the records", unit="record"), options_of_model(layout)
    try:
        contents = _contents(items, source, options, layout)
        for documents, own_ids in encode_contents(source, contents, vocabulary, options):
            yield documents, list(islice(given_ids, len(own_ids))) if given_ids else own_ids
    except InputError as error:
        raise InputError(_without_flags(str(error))) from None
    for warning in source.warnings:
        logger.warning(_without_flags(warning))


def _items(given: Any) -> Iterator[Any]:
    """Return the texts or the records, which for a pandas DataFrame are its rows."""
    if hasattr(given, "itertuples"):
        positions = distinct_names(list(map(str, given.columns))).items()
        rows = given.itertuples(index=False, name=None)
        return ({name: row[at] for name, at in positions} for row in rows)
    require(
        not (isinstance(given, str | Mapping) or hasattr(given, "columns")),
        f"{_REMEDY}, a list of records or a pandas DataFrame, even for a single document",
    )
    return iter(given)


def _contents(
    items: Iterator[Any], source: Source, options: ReadOptions, layout: Layout
) -> Contents:
    """Read the items as records if the first is one, and otherwise as texts."""
    first = list(islice(items, 1))
    items = chain(first, items)
    if not (first and isinstance(first[0], Mapping)):
        texts = map(_text, items)
        return text_contents(
            map(Record, map(markup.to_text, texts) if layout.html_fields else texts)
        )
    rows = _rows(items, source)
    top = list(islice(rows, FIRST_RECORDS))
    sample = Sample([row for _, row in top])
    if layout.text_fields and not any(map(sample.find, layout.text_fields)):
        wanted = " or ".join(map(repr, layout.text_fields))
        raise source.error(
            f"has no column {wanted}, which the model was trained on; {listing(sample)}; "
            f"rename them, or {_REMEDY}"
        )
    return TableFormat(lambda *_: chain(top, rows))(source, options)


def _rows(records: Iterator[Any], source: Source) -> Rows:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            problem = f"is {record!r:.60}, but the first is a mapping"
            raise source.error(f"{problem}; give only records, or only texts", number)
        yield number, _plain(record)


def _plain(value: Any) -> Any:
    """Return a value as a file's reader gives it: in Python's own types, and None if missing."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {k if isinstance(k, str) else str(k): _plain(v) for k, v in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value if isinstance(value, Sequence) else sorted(value, key=str)))
    return None if is_missing(value) else value


def _text(value: Any) -> str:
    """Return a cell as a text. None and NaN become empty texts."""
    require(
        not isinstance(value, dict | list | tuple | np.ndarray),
        f"a text must be a string, got {value!r:.60}",
    )
    return as_text(value)


def _ids(ids: Iterable[Any], n_texts: int) -> list[Any]:
    """Return the ids as a list, with Python's numbers in place of NumPy's."""
    is_column = isinstance(ids, Iterable) and not isinstance(ids, str | Mapping | set)
    require(is_column, f"ids must be a list or an index with an id for each text, got {ids!r:.60}")
    given = [id_.item() if isinstance(id_, np.number | np.str_) else id_ for id_ in ids]
    require(len(given) == n_texts, f"there are {n_texts:,} texts, but {len(given):,} ids")
    return given


def _without_flags(message: str) -> str:
    """Replace a reader's advice to set a flag of `xmtc predict`, which Python has no use for."""
    return _NAMING_A_FLAG.sub(f"; to choose the text yourself, {_REMEDY}", message)
