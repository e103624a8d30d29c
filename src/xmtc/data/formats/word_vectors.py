"""This module streams word vectors from a file.

It reads GloVe's text format, word2vec's text and binary formats, and fastText's .vec files.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from statistics import mode
from typing import IO

import numpy as np

from xmtc.data.features.tokens import normalise
from xmtc.data.formats.archives import open_unpacked
from xmtc.data.formats.source import Source

_MAX_DIM = 1 << 14
_MAX_WORD_BYTES = 1 << 12
_HEADER = r"([0-9]{1,20})[ \t]+([0-9]{1,20})[ \t\r]*"  # the numbers of words and of dimensions

# A word, and a function that parses its vector. Parsing is slow, and most words are not wanted.
Entry = tuple[str, Callable[[], np.ndarray]]


def read_vectors(source: Source, ids: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix with a row for each word of `ids`, and a mask of the words that were found.

    A word gets the vector with exactly its spelling. If the file has none, it gets the first whose
    word is the same after normalisation, such as "Paris" for "paris". Other rows are zero.
    """
    dim, entries = _open(source)
    vectors = np.zeros((len(ids), dim), np.float32)
    found, is_exact = np.zeros(len(ids), bool), np.zeros(len(ids), bool)
    for word, parse in entries:
        row = ids.get(normalised := normalise(word))
        if row is not None and not is_exact[row] and (word == normalised or not found[row]):
            vectors[row], found[row], is_exact[row] = parse(), True, word == normalised
            if not np.isfinite(vectors[row]).all():
                raise source.error(f"the vector of {word!r} is not finite; remove that word")
    return vectors, found


def read_dim(source: Source) -> int:
    """Return the number of dimensions of the file's vectors."""
    return _open(source)[0]


def _open(source: Source) -> tuple[int, Iterator[Entry]]:
    """Return the number of dimensions, and an iterator over the file's entries."""
    # A binary file cannot be decoded, so its header is sought in the bytes.
    raw_header = re.match(_HEADER.encode() + b"\n", source.start)
    header = raw_header or re.fullmatch(_HEADER, source.head[0] if source.head else "")
    if header:
        count, dim = int(header[1]), int(header[2])
    else:  # Some words hold spaces, but most do not.
        count, dim = None, mode([len(_fields(line)) - 1 for line in source.head] or [0])
    if not 0 < dim <= _MAX_DIM:
        raise source.error(f"holds no word vectors of 1 to {_MAX_DIM:,} numbers; check the file")
    if raw_header and count and not _is_text(source.start[raw_header.end() :], dim):
        return dim, _binary_entries(source, count, dim)
    return dim, _text_entries(source, count, dim)


def _is_text(body: bytes, dim: int) -> bool:
    """Return whether the first word is followed by numbers as text, and not in binary."""
    fields = body.lstrip().partition(b"\n")[0].split()[1:][-dim:]
    is_number = [bool(re.fullmatch(rb"[-+.\deE]+|-?nan|-?inf", field)) for field in fields]
    return len(fields) >= min(dim, 2) and all(is_number)


def _fields(line: str) -> list[str]:
    return re.split(r"[ \t]+", line.rstrip(" \t"))  # other white space may be part of a word


def _text_entries(source: Source, count: int | None, dim: int) -> Iterator[Entry]:
    lines = source.filled_lines()
    if count is not None:
        next(lines)
    n_words = 0
    for number, line in lines:
        line = line.replace("\t", " ").rstrip(" ")
        n_extra = line.count(" ") - dim
        if n_extra < 0:
            raise source.error(f"has fewer than {dim} numbers; the file may be cut short", number)
        *word, numbers = line.split(" ", n_extra + 1)

        def parse(numbers: str = numbers, number: int = number) -> np.ndarray:
            try:
                return np.array(numbers.split(" "), np.float32)
            except ValueError:
                raise source.error(f"write a word and then {dim} numbers", number) from None

        n_words += 1
        yield " ".join(word).rstrip(" "), parse
    if count is not None and n_words != count:
        raise source.error(f"promises {count:,} words but has {n_words:,}; it may be cut short", 1)


def _binary_entries(source: Source, count: int, dim: int) -> Iterator[Entry]:
    with open_unpacked(source.path) as stream:
        stream.readline()
        for index in range(count):
            word, data = _read_word(stream), stream.read(4 * dim)
            if len(data) < 4 * dim:
                raise source.error(f"ends after {index:,} of {count:,} words; it may be cut short")
            yield word, lambda data=data: np.frombuffer(data, "<f4")  # type: ignore[misc]


def _read_word(stream: IO[bytes]) -> str:
    word = bytearray()
    while (byte := stream.read(1)) not in (b" ", b"") and len(word) < _MAX_WORD_BYTES:
        word += byte
    return word.lstrip(b"\n").decode(errors="replace")  # some writers end a record with a newline
