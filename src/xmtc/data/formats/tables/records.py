"""This module turns the rows of a table, in whatever format, into documents."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from xmtc.data.fields import Heading, Joined
from xmtc.data.formats import markup
from xmtc.data.formats.blocks import Contents, Record, Rows, text_contents
from xmtc.data.formats.labels.cells import NoneApplies, NotALabel
from xmtc.data.formats.labels.separators import Unclear, choose_for_cells
from xmtc.data.formats.labels.style import LabelReader, LabelSurvey, cell_reader, read_flag
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import column_names, roles
from xmtc.data.formats.tables.paths import Path, paths_in
from xmtc.data.formats.tables.sample import FIRST_RECORDS, Column, Sample
from xmtc.data.formats.values import as_text, excerpt


@dataclass(frozen=True)
class TableFormat:
    """A `TableFormat` is the reader for one format of tables. Calling it reads a file.

    Args:
        rows: The function that yields a file's rows, each as a dict by column name.
    """

    rows: Callable[[Source, ReadOptions], Rows]

    def __call__(self, source: Source, options: ReadOptions) -> Contents:
        if not options.ignore_labels and not options.known:
            options = settle([(self, source)], options)
        rows, sample, layout = self.open(source, options)
        if options.known:
            layout = layout.with_style_of(options.known)
        spread: list[dict[str, Any]] = []
        records = _records(source, _keeping_some(rows, spread), sample, layout, options)

        def columns() -> list[Column]:
            whole = Sample([*sample.rows, *spread])
            fields = {field for field in layout.fields if whole.find(field)}
            texts = [whole[field] for field in layout.text_fields if field in fields]
            return texts + [whole[name] for name in whole.free(whole.names + whole.nested, fields)]

        return replace(text_contents(records, layout), columns=columns)

    def open(self, source: Source, options: ReadOptions) -> tuple[Rows, Sample, Layout]:
        """Return the table's rows, a sample of the first ones, and the roles of its fields."""
        rows = self.rows(source, options)
        rows = _where(source, rows, *options.where) if options.where else rows
        top = list(islice(rows, FIRST_RECORDS))
        sample = Sample([row for _, row in top])
        return chain(top, rows), sample, roles.find_layout(source, sample, options)


def settle(tables: Sequence[tuple[TableFormat, Source]], options: ReadOptions) -> ReadOptions:
    """Return `options` with the layout that all of a dataset's tables follow.

    The first table decides the roles of the fields, and whether labels have weights. One label
    separator serves all the tables, and it is judged by all their cells.
    """
    survey, first = LabelSurvey(), None
    for table, source in tables:
        # A copy, so that this pass does not count each warning again.
        rows, sample, layout = table.open(source.copy(), replace(options, known=first))
        first = first or (layout if sample.rows else None)
        columns = [sample[field] for field in layout.list_fields]
        kinds = {type(cell) for column in columns for cell in column.cells}
        is_open = options.layout.label_separator == "auto" and not (kinds and kinds <= {list, dict})
        if columns:
            surveyed = (row for _, row in rows) if is_open else sample.rows
            survey.add(column.path.value_in(row) for row in surveyed for column in columns)
            survey.end_sample()
    try:
        return replace(options, known=survey.settle(first or options.layout, choose_for_cells))
    except Unclear as error:
        raise tables[0][1].error(str(error)) from None


def _keeping_some(rows: Rows, kept: list[dict[str, Any]]) -> Rows:
    """Pass the rows on, and keep a few hundred that are spread evenly over all but the first."""
    yield from islice(rows, FIRST_RECORDS)
    step = 1
    for at, pair in enumerate(rows):
        if not at % step:
            kept.append(pair[1])
            if len(kept) == FIRST_RECORDS // 2:
                del kept[1::2]
                step *= 2
        yield pair


def _where(source: Source, rows: Rows, field: str, value: str) -> Rows:
    """Yield the rows in which `field` has `value`, in upper or lower case."""
    top = list(islice(rows, FIRST_RECORDS))
    sample, n_kept = Sample([row for _, row in top]), 0
    if not (found := sample.find(field)):
        raise source.error(
            f"has no column {field!r}; {roles.listing(sample)}; correct dataset.where"
        )
    column = sample[found[0]]
    for number, row in chain(top, rows):
        cell = column.path.value_in(row)
        cells = cell if isinstance(cell, list) else [cell]
        if any(as_text(each).strip().casefold() == value.casefold() for each in cells):
            n_kept += 1
            yield number, row
    if not n_kept:
        seen = ", ".join(list(dict.fromkeys(excerpt(cell, 20) for cell in column.cells))[:5])
        raise source.error(f"no record has {value!r} under {field!r}, but {seen or 'nothing'}")


def _records(
    source: Source, rows: Rows, sample: Sample, layout: Layout, options: ReadOptions
) -> Iterator[Record]:
    """Yield a `Record` for each row."""
    read_labels = _labels_reader(sample, layout)
    id_path = sample[layout.id_field].path if layout.id_field else None
    named = options.layout.text_fields
    are_named = bool(named) and options.requires(named)
    keys, texts, heading, has_text = None, [], Heading(), False
    for number, row in rows:
        if row.keys() != keys:
            keys, texts = row.keys(), _text_paths(row, sample, layout, options)
            heading = Heading(tuple(str(path) for path, _ in texts), are_named)
            has_text = any(path.column in row for path, _ in texts)
        try:
            if not has_text and not options.ignore_labels:
                names = " or ".join(f'"{name}"' for name in layout.text_fields)
                raise ValueError(f"has no {names} among its keys ({', '.join(row)}); add it")
            labels, parts = read_labels(row), []
            for path, is_html in texts:
                if type(text := path.value_in(row)) is not str:
                    text = _text(row, path, options)
                parts.append((markup.to_text(text) if is_html else text) if text else None)
        except ValueError as error:
            raise source.error(str(error), number) from None
        id_ = _id(id_path.value_in(row)) if id_path else None
        yield Record(Joined.of(parts, heading), labels, id_)


def _labels_reader(sample: Sample, layout: Layout) -> LabelReader:
    """Return a function that gives the labels of a row, from all of its label fields."""
    read_cell, flags = cell_reader(layout), set(layout.flag_fields)
    fields = [
        (sample[name].path, partial(read_flag, label=_flag_label(sample[name].path)))
        if name in flags
        else (sample[name].path, read_cell)
        for name in layout.label_fields
    ]

    def read_row(row: dict[str, Any]) -> Sequence[str]:
        labels: list[str] = []
        is_judged = False
        for path, read in fields:
            try:
                found = read(path.value_in(row))
            except NotALabel as error:
                raise ValueError(error.naming(str(path))) from None
            labels += found
            is_judged |= type(found) is NoneApplies
        return NoneApplies() if is_judged and not labels else labels

    return read_row


def _flag_label(path: Path) -> str:
    return path.steps[-1] if path.steps else str(path.column)


def _text_paths(
    row: dict[str, Any], sample: Sample, layout: Layout, options: ReadOptions
) -> list[tuple[Path, bool]]:
    """Return the text fields to look for in a row, and for each whether it holds HTML.

    A late JSON record may have a usual text key that the first records lacked. Its value joins the
    text, unless the user has named the text fields.
    """
    paths = [sample[field].path for field in layout.text_fields]
    if not options.layout.text_fields:
        late = [key for key in row if key not in sample]
        paths += map(Path, column_names.match(column_names.TEXT_NAMES, late))
    is_html = options.markup == "html"
    return [(p, is_html or str(p) in layout.html_fields) for p in paths]


def _text(row: dict[str, Any], path: Path, options: ReadOptions) -> str:
    """Return a value that is not a string as text. The items of a list become lines."""
    value = path.value_in(row)
    if isinstance(value, dict) and value and all(str(key).isdecimal() for key in value):
        raise ValueError(f'"{path}" is a whole column; from pandas, save with orient="records"')
    parts = value if isinstance(value, list) else [value]
    if any(part and isinstance(part, list | dict) for part in parts):
        inside = [Path(path.column, path.steps + steps) for steps in paths_in(value)]
        strings = {str(p): v for p in inside if isinstance(v := p.value_in(row), str)}
        longest = max(strings, key=lambda name: len(strings[name]), default=f"{path}.0")
        setting = options.setting("text_fields", [longest])
        raise ValueError(f'"{path}" is nested; name the text in it, as with {setting}')
    return "\n".join(as_text(part) for part in parts if not isinstance(part, list | dict))


def _id(cell: Any) -> str | int | None:
    return cell if type(cell) is int else None if cell is None else as_text(cell)
