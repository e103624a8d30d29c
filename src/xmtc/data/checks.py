"""This module looks at what was read from a dataset, and says what seems to be misread.

Each warning has an example and the setting that settles it. Once the user has given that setting,
whichever way, the warning stays away. Readers warn of flaws in single rows themselves.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xmtc.data.cache.merging import Repeats
from xmtc.data.formats import markup
from xmtc.data.formats.labels import separators, spellings
from xmtc.data.formats.labels.style import WEIGHTED
from xmtc.data.formats.options import Layout, ReadOptions, as_list
from xmtc.data.formats.tables.column_names import label_columns
from xmtc.data.formats.tables.sample import FIRST_RECORDS, Column
from xmtc.data.formats.values import NO, YES, as_text, excerpt
from xmtc.data.settings import Reading

_FRAGMENT = re.compile(
    r"""^[\[({]*["'](?!\d|.*["'])|^[^"'\d]*["'][\])},]+$|["']\s*:\s|^[\[{]+["']|^<\w+:|__label__"""
)
_SIGN = re.compile(
    r"\s-\s|_{2,}|[^\w\s.'()\[\]{}\u00ad\u200b-\u200f\u0300-\u0dff-]+|[\t\u060c\u061b]"
)
_ACCEPTING = {"accept", "accepted", "approve", "approved", "confirmed", "correct", "relevant"}
_REJECTING = {"reject", "rejected", "ignore", "ignored", "skip", "skipped", "incorrect", "wrong"}
_LONG_TEXT = 8  # words
_JUDGED_LABELS = 3000  # So many of the labels show how they are written.


@dataclass(frozen=True)
class Findings:
    """`Findings` are what reading a dataset gave.

    Args:
        reading: The user's settings.
        layout: Where the texts and labels were found.
        columns: The first values of a table's text fields, and of all that was not read.
        labels: Each label, with its number of documents.
        lengths: Each document's number of labels.
    """

    reading: Reading
    layout: Layout
    columns: Sequence[Column]
    labels: Counter[str]
    lengths: np.ndarray

    @property
    def unused(self) -> list[Column]:
        used = set(self.layout.text_fields)
        return [column for column in self.columns if column.name not in used]


def check_labels(found: Findings) -> Iterator[str]:
    """Yield a warning for each way in which the labels look misread."""
    common = Counter(dict(found.labels.most_common(_JUDGED_LABELS)))
    # These have causes in common, so the first is enough.
    doubts = (check(found, common) for check in (_fragments, _bits, _weights, _joined, _unique))
    if doubt := next(filter(None, doubts), None):
        yield doubt
    if found.reading.tidy_labels is None and (doubt := _spellings(list(found.labels))):
        yield doubt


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


def check_repeats(repeats: Repeats, example: str) -> Iterator[str]:
    """Yield a warning if many documents, such as `example`, stand in rows with different labels."""
    n_differing = len(repeats.differing)
    is_common = n_differing > 1 and repeats.share >= (0.01 if repeats.are_pairs else 0.1)
    if is_common or (n_differing and repeats.by_id):
        yield (
            f"documents that stand in several rows with different labels, each read as a document "
            f"of its own: {n_differing:,}, such as {excerpt(example)}; set dataset.merge_rows=true "
            "to join their labels, or false to keep them apart"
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
            f"if {_examples(alike)} are labels, write 1 and 0 in their cells; or else name the "
            "column of labels with dataset.label_fields"
        )
    choices = (
        f"dataset.label_fields={as_list([c.name])} for labels like {excerpt(c.texts[0], 30)}"
        for c in best
    )
    return f"name their column, as with {' or '.join(choices)}"


def _fragments(found: Findings, labels: Counter[str]) -> str | None:
    broken = [label for label in labels if _FRAGMENT.search(label) or _is_unbalanced(label)]
    if 10 * len(broken) <= len(labels) or found.reading.label_separator != "auto":
        return None
    field = next(iter(found.layout.label_fields), None)
    path = f"the path to them, as in dataset.label_fields=[{field}.name], or " if field else ""
    return (
        f"labels such as {_examples(broken)} look like fragments of a list or an object; name "
        f"{path}what separates them with dataset.label_separator"
    )


def _is_unbalanced(label: str) -> bool:
    return sum(map(label.count, "[{(")) > sum(map(label.count, "]})")) or label.endswith("']")


def _bits(found: Findings, labels: Counter[str]) -> str | None:
    are_bits = all(re.fullmatch("[01]{2,}", label) for label in labels)
    are_alike = len(labels) > 2 and len(set(map(len, labels))) == 1 and min(labels)[0] == "0"
    if not (are_bits and are_alike) or found.reading.label_separator != "auto":
        return None
    return (
        f"labels such as {_examples(list(labels))} may have a 0 or 1 for each of several labels; "
        "set dataset.label_separator=multi_hot if so, or none if each is one label"
    )


def _weights(found: Findings, labels: Counter[str]) -> str | None:
    pairs = [pair for label in labels if (pair := WEIGHTED.fullmatch(label))]
    names, weights = ({pair[part] for pair in pairs} for part in (1, 3))
    is_open = found.reading.weighted_labels is None
    are_fractions = all("." in weight for weight in weights)
    is_likely = len(names) >= 3 and (are_fractions or 2 * len(names) >= len(weights))
    if not is_open or 2 * len(pairs) <= len(labels) or not is_likely:
        return None
    return (
        f"labels such as {_examples([pair[0] for pair in pairs])} seem to end in a weight; set "
        "dataset.weighted_labels=true to take it off, or false to keep it"
    )


def _joined(found: Findings, labels: Counter[str]) -> str | None:
    """Look for a sign that joins other labels into one."""
    given, chosen = found.reading.label_separator, found.layout.label_separator
    is_settled = given == "none" or (given != "auto" and found.lengths.max() > 1)
    if is_settled or 0 < len(found.layout.flag_fields) == len(found.layout.label_fields):
        return None
    distinct = Counter(label for label in labels if not re.match(r"\w+://\S*$", label))
    signs = Counter(sign for label in distinct for sign in set(_SIGN.findall(label)))
    for sign, _ in signs.most_common(4):
        name = separators.name_of(sign)
        users = separators.having(distinct, name)
        is_common = 20 * len(users) > len(labels)
        is_proven = is_common and separators.share_of_free_ends(distinct, name) > 0.5
        is_usual = name in separators.DETECTED and 2 * len(users) > len(labels)
        if is_proven or (is_usual and chosen in ("none", "auto") and not _has_lists(found)):
            others = [chosen] if isinstance(chosen, str) else chosen
            others = [other for other in others if other not in separators.MODES]
            remedy = f"set {separators.as_setting([*others, name])} to split them, or "
            remedy += separators.as_setting(others or ("space" if chosen == "auto" else "none"))
            remedy += " to keep them whole"
            if _has_lists(found):
                remedy = "write each as an item of its own in the list"
            return f"labels such as {_examples(list(users))} seem to be several labels; {remedy}"
    return None


def _has_lists(found: Findings) -> bool:
    """Tell whether the labels came as lists, whose items no separator splits."""
    return found.layout.label_separator == "auto" and bool(found.layout.label_fields)


def _unique(found: Findings, labels: Counter[str]) -> str | None:
    """Look for ids, titles or joined labels that were taken for labels."""
    n_documents, n_pairs = np.count_nonzero(found.lengths), found.labels.total()
    n_words = sum(len(label.split()) for label in labels) / max(len(labels), 1)
    is_single = n_pairs < 1.2 * n_documents
    # In a small file, real labels may all differ too.
    is_telling = n_documents >= 20 or (n_documents > 1 and n_words >= 2 and bool(found.unused))
    if len(found.labels) < 0.9 * n_pairs or not (is_single or n_words >= 4) or not is_telling:
        return None
    remedy = "set dataset.label_separator if they are joined, or dataset.format if it is wrong"
    if fields := found.layout.label_fields:
        remedy = f"if {fields[0]!r} does not hold the labels, {suggest_label_fields(found.unused)}"
        remedy += "; if they are joined, set dataset.label_separator"
    if found.reading.label_fields and found.reading.label_separator != "auto":
        return None
    return (
        f"nearly every label has only one document, as titles or ids do, such as "
        f"{_examples(list(labels)[::-1])}; {remedy}"
    )


def _spellings(labels: Sequence[str]) -> str | None:
    remedy = "set dataset.tidy_labels=true to {}, or false to keep them as they are"
    if rivals := [group for group in spellings.spellings(labels) if len(group) > 1]:
        example = ", ".join(_spelled_out(labels[at]) for at in rivals[0][:5])
        return (
            f"labels that are spelled in several ways, which differ only by case, spacing, "
            f"Unicode form or a final period: {len(rivals):,}, such as {example}; "
            + remedy.format("merge them")
        )
    marked = (label for label in labels if "&" in label or label[:1] in "\"'")
    if untidy := [label for label in marked if spellings.tidy(label) != " ".join(label.split())]:
        return (
            f"labels such as {_examples(untidy)} have HTML entities or stand in quotes; "
            f"{remedy.format('make them plain text')}"
        )
    return None


def _spelled_out(label: str) -> str:
    """Quote a label so that a combining accent shows, as `repr` shows an invisible space."""
    return re.sub("[\u0300-\u036f]", lambda accent: ascii(accent[0])[1:-1], excerpt(label))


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
            f"the labels, such as {_examples(sorted(found.labels))}, are from "
            f"{_examples(layout.label_fields)}, but other columns say yes or no; if each of those "
            f"is a label, set dataset.label_fields={setting}; if not, name only the present ones"
        )


def _examples(labels: Sequence[str]) -> str:
    return " and ".join(excerpt(label, 40) for label in labels[:2])
