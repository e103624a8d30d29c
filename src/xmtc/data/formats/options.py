"""This module defines what a reader is told (`ReadOptions`), and what it finds (`Layout`)."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xmtc.data.formats.labels.splitting import NAMED, Separator

_FLAGS_OF_PREDICT = {
    "id_field": "--id-field",
    "text_fields": "--text-field",
    "columns": "--columns",
    "sheet": "--sheet",
    "format": "--format",
    "quotes": "--quotes",
}


@dataclass(frozen=True)
class Layout:
    """A `Layout` says where a file's ids, texts and labels are, and how they are written.

    A field is a table's column, or a path into a column, such as `subjects.uri`.

    Args:
        id_field: The field of document ids.
        text_fields: The fields whose values are joined to make the text.
        label_fields: The fields of labels.
        label_separator: What separates the labels within a cell, as `dataset.label_separator`.
        unused_fields: The table's other columns.
        flag_fields: The label fields that are each one label, with cells that say yes or no.
        html_fields: The text fields that hold HTML. Outside a table, the one field is "text".
        weighted_labels: Whether labels are written as label:weight, or None if that is still open.
        merged_rows: True if the rows of one document were merged.
    """

    id_field: str | None = None
    text_fields: Sequence[str] = ()
    label_fields: Sequence[str] = ()
    label_separator: Separator = "auto"
    unused_fields: Sequence[str] = ()
    flag_fields: Sequence[str] = ()
    html_fields: Sequence[str] = ()
    weighted_labels: bool | None = None
    merged_rows: bool = False

    @property
    def fields(self) -> list[str]:
        """Return the id, text and label fields."""
        return [*filter(None, [self.id_field]), *self.text_fields, *self.label_fields]

    @property
    def list_fields(self) -> list[str]:
        """Return the label fields whose cells name labels, unlike the flag fields."""
        flags = set(self.flag_fields)
        return [field for field in self.label_fields if field not in flags]

    def with_style_of(self, other: "Layout") -> "Layout":
        """Return this layout with labels that are written as those of `other` are."""
        return replace(
            self, label_separator=other.label_separator, weighted_labels=other.weighted_labels
        )

    def __str__(self) -> str:
        listed, how = self.list_fields, self._how_labels_are_written()
        parts = [
            self.id_field and f"ids from {self.id_field!r}",
            self.text_fields and f"text from {_listing(self.text_fields)}",
            self.html_fields and f"HTML in {_listing(self.html_fields)} turned into text",
            listed and ", ".join([f"labels from {_listing(listed)}", *how]),
            how and not self.label_fields and f"labels {', '.join(how)}",
            self.flag_fields and f"labels from {_listing(self.flag_fields)}, a column for each",
            self.merged_rows and "the rows of one document merged",
            self.unused_fields and f"nothing from {_listing(self.unused_fields)}",
        ]
        return "; ".join(part for part in parts if isinstance(part, str) and part)

    def _how_labels_are_written(self) -> list[str]:
        separator, how = self.label_separator, []
        if separator == "multi_hot":
            how.append("as a 0 or 1 for each label")
        elif separator not in ("auto", "none", "flags"):
            signs = [separator] if isinstance(separator, str) else separator
            names = (f"{sign}s" if sign in NAMED else repr(sign) for sign in signs)
            how.append(f"separated by {' and '.join(names)}")
        return [*how, "with weights"] if self.weighted_labels else how


@dataclass(frozen=True)
class ReadOptions:
    """`ReadOptions` tell a reader what it cannot learn from the file itself.

    Args:
        layout: What the user has set. The reader finds the rest.
        sheet: The name of the sheet to read in a workbook.
        label_attributes: Names of labels, with one meaning in training and one in prediction. In
            training they are the attributes of an ARFF file that are labels, from Mulan's XML. In
            prediction they are all the model's labels. They then still mark the ARFF attributes
            that are not features, and they also show whether the first cell of a tab-separated
            line holds labels, or else an id or text.
        ignore_labels: True if the documents are read for prediction, which has two effects. First,
            labels need not be there, and a table's labels are not read. Second, error messages
            name the flags of `xmtc predict`, such as `--sheet`, in place of `dataset.*` settings.
        required: With `ignore_labels`, the fields of `layout` that the file must have. Its other
            fields are those that the model was trained on, and may be absent.
        known: The layout of the dataset's first file or of the model, which this file follows.
        columns: The names of the columns of a table that has no header.
        quotes: Whether quotation marks enclose the cells of a CSV file, or None to find out.
        where: A field and a value. Only the records that have this value are read.
        markup: "html" or "none" for all text, or "auto" to decide for each field.
    """

    layout: Layout = Layout()
    sheet: str | None = None
    label_attributes: Sequence[str] = ()
    ignore_labels: bool = False
    required: Sequence[str] = ()
    known: Layout | None = None
    columns: Sequence[str] = ()
    quotes: bool | None = None
    where: tuple[str, str] | None = None
    markup: str = "auto"

    @property
    def names(self) -> list[str]:
        """Return the names that the user has given, which help to find a table's header."""
        fields = self.layout.fields
        return [*fields, *(field.partition(".")[0] for field in fields)]

    def requires(self, fields: Sequence[str]) -> bool:
        """Tell whether these fields of `layout` were named by the user, and not by a model."""
        return not self.ignore_labels or set(fields) <= set(self.required)

    def setting(self, key: str, value: str | Sequence[str] | None = None) -> str:
        """Return a setting as the user types it: a `dataset.*` key, or a flag when predicting."""
        name = _FLAGS_OF_PREDICT[key] if self.ignore_labels else f"dataset.{key}"
        if value is None:
            return name
        text = value if isinstance(value, str) else ",".join(value)
        if self.ignore_labels and key == "text_fields":
            return " ".join(f"{name} {shlex.quote(field)}" for field in value)
        if self.ignore_labels:
            return f"{name} {text}"
        return f"{name}={text if isinstance(value, str) else as_list(value)}"


def as_list(names: Sequence[str]) -> str:
    """Return names as the value of a setting, in quotes if a shell would need them."""
    text = f"[{','.join(names)}]"
    return text if re.fullmatch(r"[\w.,:/-]*", text[1:-1]) else shlex.quote(text)


def _listing(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:12])) + (" ..." if len(names) > 12 else "")
