"""This module escapes text for LaTeX, and estimates how wide it is set."""

import re
from functools import lru_cache

from xmtc.analysis.tables.cell import one_line

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in '[]*`"'},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\u2713": r"$\surd$",
    "\u2717": r"$\times$",
    "\u00b1": r"$\pm$",
    # The signs of mathematics are in outline fonts everywhere, which those of text are not.
    "\u2020": r"$\dagger$",
    "\u2021": r"$\ddagger$",
    "\u00a7": r"$\mathsection$",
}
# These are about the widths in Computer Modern at 8 points, in ems. Times is narrower.
_WIDTHS = {
    **dict.fromkeys("ijlf.,:;'![]|", 0.31),
    **dict.fromkeys("rstI()- ", 0.42),
    **dict.fromkeys("acezog0123456789/*", 0.532),
    **dict.fromkeys("mw@%&#+=<>\u00b1", 0.88),
    **dict.fromkeys("MW", 1.09),
}
_CAPITAL, _OTHER, _BOLD = 0.79, 0.59, 1.16
_LONG_WORD = 13  # A word of more characters may be broken anywhere, since TeX may find no hyphen.

_DEFAULT_FONTS_HAVE = set(
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿŁłŒœŠšŽžČč"
    "\u2013\u2014\u2018\u2019\u201c\u201d"
)
# pdfLaTeX stops at a character that its fonts lack. These lines make it print "?" for that.
ANY_SCRIPT = (
    r"\ifdefined\pdftexversion\fontencoding{T1}\selectfont",
    r"\expandafter\def\csname UTFviii@undefined@err\endcsname#1{?}\fi",
)


def needs_any_script(latex: str) -> bool:
    """Tell whether LaTeX has a character that the default fonts cannot make from their accents.

    The fonts of `ANY_SCRIPT` may be bitmaps, so it is better left out where it is not needed.
    """
    return not _DEFAULT_FONTS_HAVE.issuperset(c for c in latex if not c.isascii())


def escaped(text: str) -> str:
    """Return text that LaTeX prints as it is, on one line."""
    return "".join(_ESCAPES.get(sign, sign) for sign in one_line(text)).replace("--", "-{}-")


def breakable(text: str) -> str:
    """Return escaped text whose long words can be broken, for a paragraph."""
    words = one_line(text).split()
    return " ".join(r"\allowbreak{}".join(map(escaped, _pieces(word))) for word in words)


@lru_cache(maxsize=4096)
def ems(text: str, bold: bool = False) -> float:
    """Return about the width of a line of text, as a multiple of the type's size."""
    width = sum(_WIDTHS.get(c, _CAPITAL if c.isupper() else _OTHER) for c in one_line(text))
    return width * (_BOLD if bold else 1)


def longest_piece(text: str) -> float:
    """Return the ems of the widest part of a text that `breakable` does not let LaTeX break."""
    return max((ems(piece) for word in text.split() for piece in _pieces(word)), default=0)


def n_lines(text: str, bold: bool, width: float) -> int:
    """Return about how many lines a `breakable` text takes in a paragraph of so many ems."""
    count, filled = 1, 0.0
    for word in text.split():
        for piece in (ems(piece, bold) for piece in _pieces(word)):
            count, filled = (
                (count + 1, piece) if filled + piece > width else (count, filled + piece)
            )
        filled += _WIDTHS[" "]
    return count


def _pieces(word: str) -> list[str]:
    """Cut a long word into parts between which a line may end, after a sign if possible."""
    return re.findall(r".{1,9}[._/=,-]|.{1,8}", word) if len(word) > _LONG_WORD else [word]
