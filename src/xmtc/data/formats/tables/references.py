"""This module reads bibliographic exports with rispy: RIS, and the plain text of Web of Science.

rispy is given one record at a time. Given a whole file, it would hold all of it in memory, and drop
or merge the records that lack their last line.
"""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple

from xmtc.data.formats.blocks import Rows
from xmtc.data.formats.foreign import opens_with
from xmtc.data.formats.labels.separators import splitter
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.errors import how_to_install


class _Dialect(NamedTuple):
    """A `_Dialect` says how one format marks its records, and which tags hold what.

    Attributes:
        name: What messages call the format.
        parser: The name of rispy's class for it.
        start: The first line of a record.
        end: The last line of a record.
        roles: The tags for the id, the title and the abstract. The first that a record has counts.
        keywords: The tag of the keywords.
        lists: The tags whose values are separated by semicolons.
        is_wrapped: True if such a value may go on in the next line, and False if a line ends it.
    """

    name: str
    parser: str
    start: re.Pattern[str]
    end: re.Pattern[str]
    roles: dict[str, tuple[str, ...]]
    keywords: str
    lists: tuple[str, ...]
    is_wrapped: bool


_RIS = _Dialect(
    "RIS",
    "RisParser",
    re.compile(r"TY  ?-( |$)"),
    re.compile(r"ER  ?-\s*$"),
    {"id": ("ID", "AN", "DO"), "title": ("TI", "T1", "CT", "BT"), "abstract": ("AB", "N2")},
    keywords="KW",
    lists=("KW",),
    is_wrapped=False,
)
_WOS = _Dialect(
    "Web of Science's plain text",
    "WokParser",
    re.compile(r"PT [A-Z]\s*$"),
    re.compile(r"ER\s*$"),
    {"id": ("UT", "DI"), "title": ("TI",), "abstract": ("AB",)},
    keywords="DE",
    lists=("DE", "ID", "WC", "SC"),
    is_wrapped=True,
)
_OPENINGS = {
    # Some programs write one space before the dash. Prose may too, so the record must also end.
    "ris": r"TY  - (.*\S)?\s++[A-Z][A-Z\d]  -"
    r"|TY - .*\n(?=[A-Z][A-Z\d] - )(.*\n){1,400}?ER  ?- *\r?$",
    "wos": r"PT [A-Z] *\r?\n[A-Z][A-Z\d] |FN .*\nVR \d\.\d",
}
_FRAME = re.compile(r"FN |VR \d|EF\s*$|\d+\.\s*$")  # a file's first and last lines, or a numbering
_RIS_TAG = re.compile(r"[A-Z][A-Z\d]  -")
_NARROW_RIS_TAG = re.compile(r"[A-Z][A-Z\d]  ?-")
_WOS_TAG = re.compile(r"[A-Z][A-Z\d]( |$)")
# Other fields with these names would pass for the id, the text or the labels. They keep their tags.
_NAMED_BY_TAG = {"id", "title", "abstract", "keywords", "label"}


def recognise(source: Source) -> str | None:
    """Return "ris" or "wos" if the file has one of those formats."""
    return next((name for name, start in _OPENINGS.items() if opens_with(source, start)), None)


def rows(source: Source, options: ReadOptions) -> Rows:
    """Yield each record, with the keys id, title, abstract and keywords.

    Its other fields have rispy's names, such as keywords_plus, or else their tags.
    """
    dialect = _dialect(source)
    if dialect is None:
        return
    if not find_spec("rispy"):
        raise source.error(
            f"is {dialect.name}, which needs an extra: {how_to_install('bibliography')}"
        )
    import rispy

    parser = getattr(rispy, dialect.parser)
    names = {tag: name for tag, name in parser.DEFAULT_MAPPING.items() if name not in _NAMED_BY_TAG}
    for number, record in _records(source, dialect):
        lines = _aligned(record, dialect)
        # Each tag is declared to be a list, since rispy keeps only the first value of any other.
        tags = {line[:2]: line[:2] for line in lines}
        reader = parser(mapping=tags, list_tags=tags, delimiter_tags_mapping={}, ignore=[])
        # The bare first tag opens the record, because rispy cannot continue the line that does.
        (fields,) = reader.parse_lines(chain([lines[0][:2]], lines, ["ER  - "]))
        yield number, _row(fields, dialect, names)


def _dialect(source: Source) -> _Dialect | None:
    """Return the dialect of the first record, or None for an export without records."""
    is_empty = True
    for _, line in source.copy().lines():
        for dialect in (_RIS, _WOS):
            if dialect.start.match(line):
                return dialect
        is_empty &= not line.strip() or bool(_FRAME.match(line))
    if not is_empty:
        raise source.error("has no line such as 'TY  - JOUR' or 'PT J' to begin a record")
    return None


def _records(source: Source, dialect: _Dialect) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each record's first line, and its lines without the last."""
    first = 0
    record: list[str] = []
    cut_short = "records that lack their last line (ER) and may be cut short"
    for number, line in source.lines():
        if dialect.start.match(line):
            if record:
                source.notice(cut_short, first)
                yield first, record
            first, record = number, [line]
        elif not line.strip():
            continue
        elif not record:
            if not _FRAME.match(line):
                source.notice("lines outside any record skipped", number)
        elif dialect.end.match(line):
            yield first, record
            record = []
        else:
            record.append(line)
    if record:
        source.notice(cut_short, first)
        yield first, record


def _aligned(record: list[str], dialect: _Dialect) -> list[str]:
    """Put tags and values in the columns where rispy looks, and indent any line without a tag."""
    is_narrow = record[0].startswith("TY -")
    tag = _WOS_TAG if dialect is _WOS else _NARROW_RIS_TAG if is_narrow else _RIS_TAG
    gap = " " if dialect is _WOS else "  - "
    return [
        line[:2] + gap + line[match.end() :]
        if (match := tag.match(line)) and not line.startswith("ER")
        else f"   {line}"
        for line in record
    ]


def _row(fields: dict[str, list[str]], dialect: _Dialect, names: dict[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for tag, lines in fields.items():
        if tag in dialect.lists:
            cells = [" ".join(lines)] if dialect.is_wrapped else lines
            items = chain.from_iterable(map(splitter("semicolon"), cells))
            values[tag] = list(filter(None, map(str.strip, items)))
        else:
            values[tag] = " ".join(filter(None, lines))
    row: dict[str, Any] = {}
    for role, tags in dialect.roles.items():
        tag = next((tag for tag in tags if values.get(tag)), tags[0])
        row[role] = values.pop(tag, "") or (None if role == "id" else "")
    row["keywords"] = values.pop(dialect.keywords, [])
    return row | {names.get(tag, tag): value for tag, value in values.items()}
