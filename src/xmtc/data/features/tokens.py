"""This module splits a text into words.

Saved models depend on its output, so any change to that needs a new version of the model format.
"""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex

_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\N{KATAKANA-HIRAGANA PROLONGED SOUND MARK}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_UNSPACED_RUN = regex.compile(rf"(?:{_UNSPACED}\p{{M}}*)+")
_CHARACTER = regex.compile(r".\p{M}*")
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060]")  # soft hyphen and joiners
_WRITTEN = regex.compile(
    rf"(?P<run>{_UNSPACED_RUN.pattern})"
    rf"|(?:(?!{_UNSPACED})[\p{{L}}\p{{N}}][\p{{M}}{_INVISIBLE.pattern[1:-1]}]*)+"
)
_ASCII = bytes(c if chr(c).isalnum() else ord(" ") for c in bytes(range(256)).lower())


def normalise(text: str) -> str:
    """Return the text in Unicode's NFKC form, case-folded."""
    return unicodedata.normalize("NFKC", text).casefold()


def tokenise(text: str) -> list[str]:
    """Return the text's words, which are its runs of letters and digits, case-folded.

    Scripts that are written without spaces, such as Chinese or Thai, give character bigrams: one
    token for each pair of neighbouring characters.

    >>> tokenise("Crème brûlée, 2 東京都")
    ['crème', 'brûlée', '2', '東京', '京都']
    """
    if text.isascii():  # This gives the same result, and is several times faster.
        return text.encode().translate(_ASCII).decode().split()
    return _WORD.findall(_UNSPACED_RUN.sub(_pairs, _INVISIBLE.sub("", normalise(text))))


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each word as the text writes it. Bigrams overlap.

    >>> list(word_spans("Crème, 東京都"))
    [(0, 5), (7, 9), (8, 10)]
    """
    for word in _WRITTEN.finditer(text):
        spans = (
            [each.span() for each in _CHARACTER.finditer(text, *word.span())] if word["run"] else []
        )
        yield from [(a, b) for (a, _), (_, b) in pairwise(spans)] or [word.span()]


def is_unspaced(word: str) -> bool:
    """Tell whether one of `tokenise`'s words is in a script that is written without spaces."""
    return not word.isascii() and bool(_UNSPACED_RUN.match(word))


def _pairs(run: "regex.Match[str]") -> str:
    """Return the run's character bigrams, set apart by spaces. A lone character is kept."""
    characters = _CHARACTER.findall(run[0])
    pairs = map(str.__add__, characters, characters[1:]) if len(characters) > 1 else characters
    return f" {' '.join(pairs)} "
