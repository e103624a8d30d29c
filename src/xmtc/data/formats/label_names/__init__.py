"""This package reads the files that describe labels: lists of their names, and label sets."""

from xmtc.data.formats.label_names.label_sets import read_label_set
from xmtc.data.formats.label_names.matching import Matching, match_labels
from xmtc.data.formats.label_names.naming import language_order, numbers_as_names
from xmtc.data.formats.label_names.reading import Names, read_names

__all__ = [
    "Matching",
    "Names",
    "language_order",
    "match_labels",
    "numbers_as_names",
    "read_label_set",
    "read_names",
]
