"""This module names the signs that separate labels, and splits a text at them."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from html.entities import html5

Separator = str | Sequence[str]  # a name in `NAMED` or `MODES`, the sign itself, or several signs
NAMED = {"semicolon": ";", "bar": "|", "comma": ",", "space": " ", "tab": "\t"}
# With "none", each cell is one label. With "flags", each column is, and its cells say yes or no.
# With "multi_hot", a cell has a 0 or a 1 for each label.
MODES = ("auto", "none", "flags", "multi_hot")
_PATTERNS = {
    "space": r"\s+",
    "#": r"(?<!\b[A-Za-z])#|#(?![#\s:]|$)",  # The sharp of C# is no separator.
}
_MAY_ENCLOSE = re.compile(r"[(\[{\uff08\u3010&]")
_ENTITY = re.compile(r"&(#\d+;|#[xX][\da-fA-F]+;|[A-Za-z]\w{1,31};)")
_INNERMOST = re.compile(
    r"(?<!:)\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|"
    r"\uff08[^\uff08\uff09]*\uff09|\u3010[^\u3010\u3011]*\u3011"
)
_DEEPEST_BRACKETS = 4


def splitter(separator: Separator) -> Callable[[str], list[str]]:
    """Return a function that splits a text at the separator and at line breaks.

    It does not split inside brackets or an HTML entity, unless the separator is the space.
    """
    return _splitter((separator,) if isinstance(separator, str) else tuple(separator))


def name_of(sign: str) -> str:
    """Return the name of a sign that has one, such as "comma", and else the sign itself."""
    return next((name for name in NAMED if NAMED[name] == sign), sign)


def as_setting(separator: Separator) -> str:
    """Return the setting that chooses `separator`, in quotes where a shell would need them."""
    given = [separator] if isinstance(separator, str) else separator
    values = [sign if sign in (*NAMED, *MODES) else repr(sign) for sign in given]
    if len(values) == 1:
        return f"dataset.label_separator={values[0]}"
    listed = f"[{','.join(values)}]"
    return "dataset.label_separator=" + (f'"{listed}"' if "'" in listed else listed)


@lru_cache(maxsize=64)
def _splitter(separators: tuple[str, ...]) -> Callable[[str], list[str]]:
    if separators == ("space",):
        return str.split
    names = sorted(set(separators) - set(MODES), key=lambda name: -len(NAMED.get(name) or name))
    signs = [_PATTERNS.get(name) or re.escape(NAMED.get(name, name)) for name in names]
    pattern = re.compile("|".join([*signs, r"[\r\n]"]))  # A line break is typed with Alt+Enter.
    if any(re.search(r"[()\[\]{}]", name) for name in names):
        return pattern.split

    def split(text: str) -> list[str]:
        if not _MAY_ENCLOSE.search(text):
            return pattern.split(text)
        ends = [0, *(end for cut in pattern.finditer(_masked(text)) for end in cut.span()), None]
        return [text[start:stop] for start, stop in zip(ends[::2], ends[1::2], strict=True)]

    return split


def _masked(text: str) -> str:
    """Return `text` with each character of an HTML entity, or in brackets, replaced by a NUL."""

    def mask_entity(match: re.Match[str]) -> str:  # "R&D;" has no entity.
        return "\0" * len(match[0]) if match[1][0] == "#" or match[1] in html5 else match[0]

    text = _ENTITY.sub(mask_entity, text)
    for _ in range(_DEEPEST_BRACKETS):
        text, n_masked = _INNERMOST.subn(lambda match: "\0" * len(match[0]), text)
        if not n_masked:
            break
    return text
