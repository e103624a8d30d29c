"""This module finds the fields that hold a table's ids, text and labels.

What the user has named comes first, then the usual names, and then what the cells look like.
"""

from collections.abc import Sequence
from dataclasses import replace

from xmtc.data.formats import markup
from xmtc.data.formats.labels.separators import Unclear
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import column_names
from xmtc.data.formats.tables.sample import Column, Sample
from xmtc.data.formats.values import NO, YES, as_text, excerpt, structure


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


def unused_columns(sample: Sample, layout: Layout) -> list[Column]:
    """Return the columns and the nested values that nothing is read from."""
    return [sample[name] for name in sample.free([*sample.names, *sample.nested], layout.fields)]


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
    try:
        labels = labels or _label_fields(sample, taken)
    except Unclear:
        if not options.ignore_labels:
            raise
    texts = texts or _text_fields(sample, [*taken, *labels], labels, options)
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
    is_required = not options.ignore_labels or set(wanted) <= set(options.required)
    with_repeats = key == "label_fields" or (key == "text_fields" and is_required)
    found = {name: sample.find(name, with_repeats) for name in wanted}
    absent = ", ".join(repr(name) for name, fields in found.items() if not fields)
    if absent and is_required and not (options.ignore_labels and key == "label_fields"):
        raise Unclear(f"has no column {absent}; {listing(sample)}; correct {options.setting(key)}")
    return list(dict.fromkeys(field for fields in found.values() for field in fields))


def _label_fields(sample: Sample, taken: Sequence[str]) -> list[str]:
    """Return the fields with a usual name for labels, or else those with the shape of labels."""
    free = sample.free(sample.names, taken)
    flags = [name for name in free if sample[name].holds_flags]
    filled = [name for name in flags if sample[name].cells]
    # Among the columns of 0 and 1, those named "topic" and "class" are labels like any other.
    others = [name for name in free if name not in filled] if len(filled) > 2 else free
    subject = column_names.subject_line(sample.names, sample.is_prose)
    for candidates in ([name for name in others if name not in subject], others):
        if found := column_names.label_columns(candidates):
            return found
    if found := [name for name in filled if column_names.is_named_labels(name)]:
        return found
    for level in _levels(sample, taken):
        if found := column_names.label_columns(list(level)):
            return [path for name in found for path in level[name]]
    if len(filled) > 1:  # Where a blank says no, a rare label's column may be blank so far.
        is_blank_no = not any(NO & (sample[name].vocabulary or set()) for name in filled)
        blank = [name for name in flags if is_blank_no and not column_names.is_named_text(name)]
        return [name for name in flags if name in filled or name in blank]
    mappings = [name for name in free if _holds_mappings(sample[name])]
    return mappings if len(mappings) == 1 else []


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
    found = column_names.text_columns(free, sample.is_prose)
    if found:
        return [_unwrapped(sample, name) for name in found]
    for level in _levels(sample, taken):
        plain = {name: paths for name, paths in level.items() if name.lower() != "name"}
        names = column_names.text_columns(list(plain), lambda name, n: False)
        if found := [path for name in names for path in plain[name] if sample[path].words]:
            return found
    if len(free) == 1 and not sample[free[0]].holds_objects:
        return free
    prose = [
        name for name in sample.free([*free, *sample.nested], taken) if sample[name].is_prose(3)
    ]
    if len(prose) == 1:
        return prose
    setting = options.setting("text_fields", prose[:4] or ["COLUMN"])
    raise Unclear(
        f"has no column of text by a usual name; {listing(sample)}; name it, as with {setting}"
    )


def _unwrapped(sample: Sample, name: str) -> str:
    """Return the path to the only text in a column of objects, such as `title.rendered`."""
    inside = [p for p in sample.nested if sample[p].path.column == name and sample[p].texts]
    is_wrapped = any(isinstance(cell, dict | list) for cell in sample[name].cells[:1])
    return inside[0] if is_wrapped and len(inside) == 1 else name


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
