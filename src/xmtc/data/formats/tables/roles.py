"""This module finds the fields that hold a table's ids, text and labels.

What the user has named comes first, then the usual names, and then what the cells look like.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from xmtc.data.formats import markup
from xmtc.data.formats.labels.separators import Unclear
from xmtc.data.formats.options import Layout, ReadOptions, as_list
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import column_names
from xmtc.data.formats.tables.sample import Column, Sample
from xmtc.data.formats.values import NO, YES, as_text, excerpt, structure

_MANY_FLAGS = 5


def find_layout(source: Source, sample: Sample, options: ReadOptions) -> Layout:
    """Return `options.layout` as this file spells the names, with the unnamed roles filled in."""
    if not sample.rows:
        return Layout(label_separator="none")
    try:
        layout = _following(sample, options) or _find_roles(source, sample, options)
    except Unclear as error:
        raise source.error(str(error)) from None
    used = {sample[field].path.column for field in layout.fields}
    html = [f for f in layout.text_fields if markup.holds_html(f, sample[f].texts, options)]
    unused = [name for name in sample.names if name not in used]
    layout = replace(layout, html_fields=html, unused_fields=unused)
    return replace(layout, label_fields=[], flag_fields=[]) if options.ignore_labels else layout


def _following(sample: Sample, options: ReadOptions) -> Layout | None:
    """Return the layout of the dataset's first table, if this one has the same columns.

    So a small test file is read like the training file, whatever its few cells look like.
    """
    known = options.known
    if options.ignore_labels or not known or not known.text_fields:
        return None
    if any(sample.find(field) != [field] for field in known.fields):
        return None
    return known if set(sample.free(sample.names, known.fields)) <= {*known.unused_fields} else None


def _find_roles(source: Source, sample: Sample, options: ReadOptions) -> Layout:
    given = options.layout
    ids = _named(sample, options, "id_field", [given.id_field] if given.id_field else [])
    texts = _named(sample, options, "text_fields", given.text_fields)
    labels = _named(sample, options, "label_fields", given.label_fields)
    free = sample.free(sample.names, [*ids, *texts, *labels])
    id_field = ids[0] if ids else column_names.id_column(free)
    taken = [*filter(None, [id_field]), *texts]
    rivalry = None
    try:
        labels = labels or _label_fields(sample, taken)
    except Unclear as error:
        rivalry = error
    texts = texts or _text_fields(sample, [*taken, *labels], labels, options)
    if rivalry and not options.ignore_labels:
        raise rivalry
    if absent := [name for name in given.text_fields if not sample.find(name)]:
        lacking, used = (", ".join(map(repr, names)) for names in (absent, texts))
        source.remark(f"lacks {lacking}, which the model was trained on; the text is from {used}")
    flags = _flag_fields(sample, labels, given)
    id_field = id_field or _id_beside(sample, texts[0])
    return replace(
        given, id_field=id_field, text_fields=texts, label_fields=labels, flag_fields=flags
    )


def _named(sample: Sample, options: ReadOptions, key: str, wanted: Sequence[str]) -> list[str]:
    """Return the fields that the setting `key` names, and refuse a name that the table lacks."""
    is_required = options.requires(wanted)
    with_repeats = key == "label_fields" or (key == "text_fields" and is_required)
    found = {name: sample.find(name, with_repeats) for name in wanted}
    absent = ", ".join(repr(name) for name, fields in found.items() if not fields)
    if absent and is_required:
        raise Unclear(f"has no column {absent}; {listing(sample)}; correct {options.setting(key)}")
    return list(dict.fromkeys(field for fields in found.values() for field in fields))


def _label_fields(sample: Sample, taken: Sequence[str]) -> list[str]:
    """Return the fields with a usual name for labels, or else those with the shape of labels."""
    free = sample.free(sample.names, taken)
    flags = [name for name in free if sample[name].holds_flags]
    filled = dict.fromkeys(name for name in flags if sample[name].cells)
    # One column of 0 and 1 may hold the labels. Among many, "class" is a label like any other.
    binary = {n for n in filled if len(filled) < _MANY_FLAGS or column_names.is_named_labels(n)}
    others = [name for name in free if name not in filled]
    subject = column_names.subject_line(sample.names, lambda name: _is_a_line(sample[name]))
    exact = [
        name for name in free if name not in subject and (name in binary or name not in filled)
    ]
    found = column_names.label_columns(exact, is_exact=True)
    found = found or column_names.label_columns([n for n in others if n not in subject])
    found = found or [name for name in subject if name in free]
    if found := found or _nested_labels(sample, taken):
        return _without_rivals(sample, found)
    if len(filled) > 1:  # Where a blank says no, a rare label's column may be blank so far.
        is_blank_no = not any(NO & (sample[name].vocabulary or set()) for name in filled)
        blank = {name for name in flags if is_blank_no and not column_names.is_named_text(name)}
        return [name for name in flags if name in filled or name in blank]
    mappings = [name for name in free if _holds_mappings(sample[name])]
    return mappings if len(mappings) == 1 else column_names.label_columns([*filled])


def _is_a_line(column: Column) -> bool:
    """Tell whether a column holds a line of prose for each record, unlike subject headings."""
    are_headings = any(re.search(r"[;|]|--", text) for text in column.texts[:20])
    is_plain = all(isinstance(cell, str) for cell in column.cells)
    return is_plain and column.is_prose(2.3) and column.share_of_distinct > 0.6 and not are_headings


def _nested_labels(sample: Sample, taken: Sequence[str]) -> list[str]:
    """Return the nearest nested fields with a usual name for labels, and any rivals in lists."""
    for level in _levels(sample, taken):
        keys = [key for key, paths in level.items() if not sample[paths[0]].holds_flags]
        if found := [path for key in column_names.label_columns(keys) for path in level[key]]:
            others = sample.free(sample.nested, [*taken, *found])
            return found + [name for name in others if name.endswith((".labels", ".choices"))]
    return []


def _without_rivals(sample: Sample, found: list[str]) -> list[str]:
    """Return numbered columns, such as "Tag 1" and "Tag 2", or raise `Unclear` for rivals."""
    if not column_names.are_numbered(found):
        found = [name for name in found if sample[name].cells] or found
    if not column_names.are_numbered(found):
        raise Unclear(
            f"its labels could be in {' or '.join(map(repr, found[:8]))}; name one or more with "
            f"dataset.label_fields, as in dataset.label_fields={as_list(found[:1])}"
        )
    return found


def _holds_mappings(column: Column) -> bool:
    """Tell whether the column's cells are objects whose values all say yes or no."""
    if not column.holds_objects:
        return False
    cells = list(map(structure, column.cells))
    values = (v for cell in cells for v in (cell.values() if isinstance(cell, dict) else [cell]))
    return {as_text(value).lower() for value in values} <= YES | NO


def _flag_fields(sample: Sample, labels: Sequence[str], given: Layout) -> list[str]:
    """Return the label fields that are each one label, as their cells only say yes or no."""
    if given.label_separator == "flags":
        return list(labels)
    flags = [sample[name] for name in labels if len(labels) > 1 and sample[name].holds_flags]
    if len(flags) == len(labels) and any(column.cells for column in flags):
        return list(labels) if given.label_separator == "auto" else []
    if column_names.are_numbered(labels):  # "Tag 3" may have had only the labels 0 and 1 so far.
        return []
    return [c.name for c in flags if c.vocabulary and c.vocabulary & YES and c.vocabulary & NO]


def _text_fields(
    sample: Sample, taken: Sequence[str], labels: Sequence[str], options: ReadOptions
) -> list[str]:
    """Return the fields with a usual name for text, or else the only one that could hold it."""
    free = column_names.without_leaks(sample.free(sample.names, taken), labels)
    free = [n for n in free if not (sample[n].holds_flags and len(sample[n].cells) > 1)] or free
    # A saved model must go on reading the same columns, so only their names count for it.
    is_prose = _never if options.ignore_labels else sample.is_prose
    if found := column_names.text_columns(free, is_prose):
        subject = column_names.subject_line(free, lambda name: _is_a_line(sample[name]))
        found = found if options.ignore_labels else subject + found
        return [_unwrapped(sample, name) for name in found]
    for level in _levels(sample, taken):
        plain = {name: paths for name, paths in level.items() if name.lower() != "name"}
        names = column_names.text_columns(list(plain), _never)
        found = [path for name in names for path in plain[name] if sample[path].words]
        if len(found) > len(names) and len(sample.rows) == 1:
            raise Unclear(
                "is one object with a key for each record; save the records as an array, as "
                'pandas does with orient="records"'
            )
        if found:
            return found
    if len(free) == 1 and not sample[free[0]].holds_objects:
        return free
    prose = [
        name for name in sample.free([*free, *sample.nested], taken) if sample[name].is_prose(3)
    ]
    if len(prose) == 1:
        return prose
    setting = options.setting("text_fields", prose[:4] or ["COLUMN"])
    other = "; if each line is a text, set --format text" if options.ignore_labels else ""
    raise Unclear(
        f"has no column of text by a usual name; {listing(sample)}; name it, as with {setting}"
        + other
    )


def _never(name: str, n_words: float) -> bool:
    return False


def _unwrapped(sample: Sample, name: str) -> str:
    """Return the path to the only text in a column of objects, such as `title.rendered`."""
    if not any(isinstance(cell, dict | list) for cell in sample[name].cells[:1]):
        return name
    inside = [p for p in sample.nested if sample[p].path.column == name and sample[p].texts]
    return inside[0] if len(inside) == 1 else name


def _id_beside(sample: Sample, text_field: str) -> str | None:
    """Return the path to an id in the object that holds a nested text."""
    column, steps = sample[text_field].path
    if not steps:
        return None
    paths = (sample[name].path for name in sample.nested)
    beside = {
        p.steps[-1]: str(p) for p in paths if (p.column, p.steps[:-1]) == (column, steps[:-1])
    }
    return beside.get(column_names.id_column(list(beside)) or "")


def _levels(sample: Sample, taken: Sequence[str]) -> list[dict[str, list[str]]]:
    """Return the free paths that cross no list, for each depth, by their last key."""
    levels: dict[int, dict[str, list[str]]] = {}
    for name in sample.free(sample.nested, taken):
        path = sample[name].path
        if all(str(outer) in sample and sample[str(outer)].holds_objects for outer in path.around):
            levels.setdefault(len(path.steps), {}).setdefault(path.steps[-1], []).append(name)
    return list(levels.values())


def listing(sample: Sample) -> str:
    leaves = [name for name in sample.nested if not sample[name].holds_objects]
    names = [*sample.free(sample.names, leaves), *leaves]
    more = ", ..." if len(names) > 20 else ""
    return f"its columns are {', '.join(excerpt(name) for name in names[:20])}{more}"
