"""This module looks for a table's columns that were left out or misread."""

import shlex
from collections.abc import Iterator, Sequence

from xmtc.data.checks.findings import Findings, examples
from xmtc.data.formats import markup
from xmtc.data.formats.options import Layout, ReadOptions, as_list
from xmtc.data.formats.tables.column_names import label_columns
from xmtc.data.formats.tables.sample import FIRST_RECORDS, Column
from xmtc.data.formats.values import NO, YES, as_text, excerpt

_ACCEPTING = {"accept", "accepted", "approve", "approved", "confirmed", "correct", "relevant"}
_REJECTING = {"reject", "rejected", "ignore", "ignored", "skip", "skipped", "incorrect", "wrong"}
_LONG_TEXT = 8  # words


def check_columns(found: Findings) -> Iterator[str]:
    """Yield a warning for each column of a table that seems to be left out or misread."""
    reading, layout = found.reading, found.layout
    if not reading.text_fields and (doubt := unread_text(found.columns, layout, reading.options)):
        yield doubt
    plain = set(layout.text_fields) - set(layout.html_fields)
    for column in found.columns:
        tagged = markup.with_tags(column.texts) if column.name in plain else []
        if reading.markup == "auto" and len(tagged) > max(2, len(column.texts) / 5):
            yield (
                f"some texts in {column.name!r} have HTML tags, which were read as words, such as "
                f"{excerpt(tagged[0])}; set dataset.markup=html to drop them, or none to keep them"
            )
    if not reading.where:
        yield from _verdicts(found)
    if not reading.label_fields:
        yield from _unread_flags(found)
        yield from _unread_rivals(found)


def unread_text(columns: Sequence[Column], layout: Layout, options: ReadOptions) -> str | None:
    """Return a warning if some of a table's columns hold long text that was not read."""
    used = set(layout.text_fields)
    long = [c for c in columns if c.name not in used and _is_long_text(c)][:4]
    if not long:
        return None
    names = [column.name for column in long]
    return (
        f"the long text in {', '.join(map(repr, names))} was not read, such as "
        f"{excerpt(max(long[0].texts[:20], key=len))}; to read it, set "
        f"{options.setting('text_fields', [*layout.text_fields, *names])}, and to leave it out, "
        "name only the others"
    )


def suggest_label_fields(columns: Sequence[Column]) -> str:
    """Return the setting for the label fields, with the columns that could be meant."""
    short = [c for c in columns if c.texts and not c.holds_objects and not _is_long_text(c)]
    varied = [column for column in short if len(set(column.texts)) > 1]
    if not (best := sorted(varied, key=lambda column: column.share_of_distinct)[:3]):
        return "name their column with dataset.label_fields"
    alike = [
        c.name
        for c in varied
        if len(c.vocabulary or ()) == 2 and c.vocabulary == best[0].vocabulary
    ]
    if len(alike) > 1:
        return (
            f"if {examples(alike)} are labels, write 1 and 0 in their cells; or else name the "
            "column of labels with dataset.label_fields"
        )
    choices = (
        f"dataset.label_fields={as_list([c.name])} for labels like {excerpt(c.texts[0], 30)}"
        for c in best
    )
    return f"name their column, as with {' or '.join(choices)}"


def _is_long_text(column: Column) -> bool:
    """Tell whether a column holds running text, unlike a list of authors or of headings."""
    if not column.is_prose(_LONG_TEXT) or 10 * len(column.cells) < len(column.rows):
        return False
    words = [word for row in column.words for word in row]
    return sum(word.istitle() for word in words) < 0.6 * len(words)


def _verdicts(found: Findings) -> Iterator[str]:
    """Look for a column that says whether the labels in its row apply."""
    for column in found.unused:
        words = (column.vocabulary or set()) - {""}
        yes, no = words & (_ACCEPTING | YES), words & (_REJECTING | NO)
        if not yes or not no or yes | no != words:
            continue
        is_named = column.name.lower() in _ACCEPTING or not words <= YES | NO
        if is_named or (found.layout.merged_rows and _varies_in_a_document(column, found)):
            setting = shlex.quote(f"{column.name}={min(yes)}")
            yield (
                f"{column.name!r} says {min(yes)!r} or {min(no)!r} of each row, but the labels of "
                f"all rows were taken; set dataset.where={setting} to read only those that apply"
            )


def _varies_in_a_document(column: Column, found: Findings) -> bool:
    text = found.columns[0].path
    pairs = {(str(text.value_in(row)), str(column.path.value_in(row))) for row in column.rows}
    return len(pairs) > len({text for text, _ in pairs})


def _unread_rivals(found: Findings) -> Iterator[str]:
    """Look for a second column of labels, which was left out because its first rows are empty."""
    fields = found.layout.label_fields
    late = [c for c in found.unused if c.cells and not c.path.steps and not c.holds_flags]
    rivals = label_columns([*fields, *(column.name for column in late)])
    for column in late if set(fields) < set(rivals) else []:
        top = column.rows[:FIRST_RECORDS]
        if column.name in rivals and not Column(column.path, top, top).cells:
            yield (
                f"{column.name!r} has labels in later rows, such as {excerpt(column.cells[0])}, "
                f"which were not read; set dataset.label_fields={as_list([*fields, column.name])} "
                "to read them, or name only the others"
            )


def _unread_flags(found: Findings) -> Iterator[str]:
    """Look for columns of 0 and 1 that may each be a label, but were not read as one."""
    layout, digits = found.layout, {"0", "1"}
    columns = [column for column in found.unused if not column.path.steps]
    flags = [c.name for c in columns if c.holds_flags and c.vocabulary != {""}]
    are_binary = {label.lower() for label in found.labels} <= YES | NO
    if layout.flag_fields:
        for column in columns:
            odd = [cell for cell in column.cells if as_text(cell).strip().lower() not in YES | NO]
            if odd and 3 * len(odd) <= len(column.cells):
                yield (
                    f"{column.name!r} was not read as a label, since it has {excerpt(odd[0], 20)} "
                    "besides yes and no; correct that, or name the labels with dataset.label_fields"
                )
    elif (are_binary and len(flags) > 1) or sum(c.vocabulary == digits for c in columns) > 2:
        names = [*(layout.label_fields if are_binary else ()), *flags]
        setting = as_list(names[:12]) + (" and so on" if len(names) > 12 else "")
        yield (
            f"the labels, such as {examples(sorted(found.labels))}, are from "
            f"{examples(layout.label_fields)}, but other columns say yes or no; if each of those "
            f"is a label, set dataset.label_fields={setting}; if not, name only the present ones"
        )
