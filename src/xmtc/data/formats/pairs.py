"""This module reads the file of `dataset.filter`: a document's row and a label on each line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import spreadsheet
from xmtc.data.formats.values import as_text, excerpt
from xmtc.errors import InputError

# NumPy's savetxt writes 3 as 3.000000000000000000e+00.
_NUMBER = re.compile(r"\d{1,18}(\.\d+)?(e\+?\d\d?)?", re.IGNORECASE | re.ASCII)
_PAIR = re.compile(r'"?([^\s,;|"]+)"?(?:\s*[,;|]\s*|\s+)(.+)')
_STARTS_WITH_A_WORD = re.compile(r"\W*[^\W\d]")
_LABEL = re.compile(r"\W*(label\w*|tags?(_\w+)?\b)", re.IGNORECASE)
_LABEL_FIRST = re.compile(rf"{_LABEL.pattern}(\W+\w+\W*|( \w+)?\W*[,;|\t].+)", re.IGNORECASE)
_MOST_HEADINGS = 10
_PADDING = " \t\xa0,;|"


def read_pairs(source: Source) -> Iterator[tuple[int, int, str]]:
    """Yield the line's number, the row and the label of each pair.

    The label is the rest of the line, so it may have spaces. Blank lines and comments are skipped,
    and so are a title and a header above the pairs.
    """
    above: list[tuple[int, str]] = []
    has_pairs = False
    for number, line in _lines(source):
        if not (line := line.strip(_PADDING)) or line[0] == "#":
            continue
        pair = _PAIR.fullmatch(line)
        if pair and (row := whole_number(pair[1])) is not None:
            if not has_pairs:
                _check_heading(source, above)
            has_pairs = True
            yield number, row, _unquoted(pair[2])
        elif has_pairs or len(above) == _MOST_HEADINGS or not _STARTS_WITH_A_WORD.match(line):
            raise _not_a_pair(source, number, line)
        else:
            above.append((number, line))
    if above and not has_pairs:
        raise _not_a_pair(source, *above[-1])


def whole_number(text: str) -> int | None:
    """Return the number that is written as 3, 3.0 or 3e+00, or None for any other text."""
    if _NUMBER.fullmatch(text) and (value := float(text)).is_integer():
        return int(value)
    return None


def _check_heading(source: Source, above: list[tuple[int, str]]) -> None:
    """Warn of the lines above the pairs, unless they are one header in the right order."""
    if above and _LABEL_FIRST.fullmatch(above[-1][1]):
        raise source.error("names the label first; put the row first", above[-1][0])
    if len(above) > 1 or any(re.search(r"\d", line) for _, line in above):
        for number, _ in above:
            source.notice("lines above the pairs skipped", number)


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each line. The cells of a sheet's row, and the values of JSON, are joined by tabs."""
    if spreadsheet.is_xlsx(source):
        source.unit = "row"
        for _, rows in islice(spreadsheet.sheets(source), 1):
            yield from ((number, "\t".join(map(as_text, cells))) for number, cells in rows)
        return
    for number, line in source.lines():
        if line.startswith(("[", "{")):  # `load_corpus` writes a list of pairs in this way.
            with suppress(ValueError, RecursionError):
                value = json.loads(line)
                if isinstance(value, dict):  # Its keys may put the label first.
                    value = [
                        value[key] for key in sorted(value, key=lambda k: bool(_LABEL.match(k)))
                    ]
                line = "\t".join(map(as_text, value))
        yield number, line


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[0] == cell[-1] == '"' else cell


def _not_a_pair(source: Source, number: int, line: str) -> InputError:
    form = "write a document's row, counted from 0, and then a label, as in '12 4071'"
    return source.error(f"has {excerpt(line)}; {form}", number)
