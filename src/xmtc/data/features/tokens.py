"""The tokeniser. Saved models depend on it: a change here needs a new model format version."""

import unicodedata

import regex

_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\N{KATAKANA-HIRAGANA PROLONGED SOUND MARK}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_UNSPACED_RUN = regex.compile(rf"(?:{_UNSPACED}\p{{M}}*)+")
_CHARACTER = regex.compile(r".\p{M}*")
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060]")  # soft hyphen and joiners
_ASCII = bytes(c if chr(c).isalnum() else ord(" ") for c in bytes(range(256)).lower())


def normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def tokenise(text: str) -> list[str]:
    """The runs of letters and digits, case-folded.

    Scripts that are written without spaces give each pair of neighbouring characters.

    >>> tokenise("Crème brûlée, 2 東京都")
    ['crème', 'brûlée', '2', '東京', '京都']
    """
    if text.isascii():  # the same result, several times sooner
        return text.encode().translate(_ASCII).decode().split()
    return _WORD.findall(_UNSPACED_RUN.sub(_pairs, _INVISIBLE.sub("", normalise(text))))


def _pairs(run: "regex.Match[str]") -> str:
    characters = _CHARACTER.findall(run[0])
    pairs = map(str.__add__, characters, characters[1:]) if len(characters) > 1 else characters
    return f" {' '.join(pairs)} "
