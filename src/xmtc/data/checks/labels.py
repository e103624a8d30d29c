"""This module looks for labels that were misread."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from xmtc.data.checks.columns import suggest_label_fields
from xmtc.data.checks.findings import Findings, examples
from xmtc.data.formats.labels import separators, spellings, splitting
from xmtc.data.formats.labels.style import WEIGHTED
from xmtc.data.formats.values import excerpt

_FRAGMENT = re.compile(
    r"""^[\[({]*["'](?!\d|.*["'])|^[^"'\d]*["'][\])},]+$|["']\s*:\s|^[\[{]+["']|^<\w+:|__label__"""
)
_SIGN = re.compile(
    r"\s-\s|_{2,}|[^\w\s.'()\[\]{}\u00ad\u200b-\u200f\u0300-\u0dff-]+|[\t\u060c\u061b]"
)
_JUDGED_LABELS = 3000  # So many of the labels show how they are written.


def check_labels(found: Findings) -> Iterator[str]:
    """Yield a warning for each way in which the labels look misread."""
    common = Counter(dict(found.labels.most_common(_JUDGED_LABELS)))
    # These have causes in common, so the first is enough.
    doubts = (check(found, common) for check in (_fragments, _bits, _weights, _joined, _unique))
    if doubt := next(filter(None, doubts), None):
        yield doubt
    if found.reading.tidy_labels is None and (doubt := _spellings(list(found.labels))):
        yield doubt


def _fragments(found: Findings, labels: Counter[str]) -> str | None:
    broken = [label for label in labels if _FRAGMENT.search(label) or _is_unbalanced(label)]
    if 10 * len(broken) <= len(labels) or found.reading.label_separator != "auto":
        return None
    field = next(iter(found.layout.label_fields), None)
    path = f"the path to them, as in dataset.label_fields=[{field}.name], or " if field else ""
    return (
        f"labels such as {examples(broken)} look like fragments of a list or an object; name "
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
        f"labels such as {examples(list(labels))} may have a 0 or 1 for each of several labels; "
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
        f"labels such as {examples([pair[0] for pair in pairs])} seem to end in a weight; set "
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
        name = splitting.name_of(sign)
        users = separators.having(distinct, name)
        is_common = 20 * len(users) > len(labels)
        is_proven = is_common and separators.share_of_free_ends(distinct, name) > 0.5
        is_usual = name in separators.DETECTED and 2 * len(users) > len(labels)
        if is_proven or (is_usual and chosen in ("none", "auto") and not _has_lists(found)):
            others = [chosen] if isinstance(chosen, str) else chosen
            others = [other for other in others if other not in splitting.MODES]
            remedy = f"set {splitting.as_setting([*others, name])} to split them, or "
            remedy += splitting.as_setting(others or ("space" if chosen == "auto" else "none"))
            remedy += " to keep them whole"
            if _has_lists(found):
                remedy = "write each as an item of its own in the list"
            return f"labels such as {examples(list(users))} seem to be several labels; {remedy}"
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
    is_placed = found.reading.label_fields if fields else found.reading.format != "auto"
    if is_placed and found.reading.label_separator != "auto":
        return None
    return (
        f"nearly every label has only one document, as titles or ids do, such as "
        f"{examples(list(labels)[::-1])}; {remedy}"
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
            f"labels such as {examples(untidy)} have HTML entities or stand in quotes; "
            f"{remedy.format('make them plain text')}"
        )
    return None


def _spelled_out(label: str) -> str:
    """Quote a label so that a combining accent shows, as `repr` shows an invisible space."""
    return re.sub("[\u0300-\u036f]", lambda accent: ascii(accent[0])[1:-1], excerpt(label))
