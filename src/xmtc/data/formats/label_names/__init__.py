"""This package reads files that give labels readable names, perhaps in several languages."""

from xmtc.data.formats.label_names.naming import LabelNames, name_labels
from xmtc.data.formats.label_names.reading import Names, read_names

__all__ = ["LabelNames", "Names", "name_labels", "read_names"]
