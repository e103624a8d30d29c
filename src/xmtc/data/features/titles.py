"""This module finds the title of a text, which says more about its subject than the rest does."""

from collections.abc import Iterator, Sequence

import numpy as np

from xmtc.data.features.tokens import tokenise
from xmtc.data.texts import Texts

_SHORT = 40  # A title has at most this many words.
_FIRST_WORDS = 12  # So many words stand in for the title of a text that has none.
_SAMPLE = 2000


def find_title_fields(texts: Texts) -> np.ndarray:
    """Return the numbers of the fields that count as the title, judged by their usual length.

    They are the short fields, such as a title and keywords beside an abstract. If all fields are
    short, the first is the title.
    """
    sample = texts.take(slice(None, None, 1 + len(texts) // _SAMPLE))
    lengths = [[len(tokenise(part)) for part in row] for row in sample.fields() if len(row) > 1]
    if not lengths:
        return np.arange(0)
    is_short = np.sum(lengths, axis=0) <= _SHORT * np.count_nonzero(lengths, axis=0)
    return np.arange(1) if is_short.all() else np.flatnonzero(is_short)


def title_words(texts: Texts, title_fields: Sequence[int]) -> Iterator[list[str]]:
    """Yield the words of each text's title.

    Where the title's fields are empty or absent, the first line stands in for them if it is short
    and others follow, and otherwise the first words do.
    """
    for fields in texts.fields():
        title = " ".join(fields[at] for at in title_fields) if len(fields) > 1 else ""
        yield tokenise(title) or _stand_in("\n".join(fields))


def _stand_in(text: str) -> list[str]:
    start = text.strip()[: 20 * _SHORT]
    line, has_more, _ = start.partition("\n")
    words = tokenise(line)
    return words if has_more and 0 < len(words) <= _SHORT else tokenise(start)[:_FIRST_WORDS]
