"""This module parses a dataset's files once, checks what it read, and stores it in the cache."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice, repeat
from pathlib import Path

import numpy as np

from xmtc.data.cache.parsed import FileFacts
from xmtc.data.cache.store import Store
from xmtc.data.cache.writer import Input, Writer
from xmtc.data.checks.columns import check_columns
from xmtc.data.checks.findings import Findings
from xmtc.data.checks.labels import check_labels
from xmtc.data.checks.rows import check_repeats
from xmtc.data.dataset import Dataset
from xmtc.data.features.featuriser import FeatureSpace
from xmtc.data.formats import arff, readers
from xmtc.data.formats.blocks import Contents, numbered_labels
from xmtc.data.formats.label_texts import LabelTexts, read_label_texts
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.data.formats.readers import TABLES, choose_format
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.records import settle
from xmtc.data.formats.values import excerpt
from xmtc.data.settings import PARTS, Reading
from xmtc.errors import InputError
from xmtc.files import write_json


def parse_files(dataset: Dataset, folder: Path, keeps_words: bool = True) -> None:
    """Read a dataset's files, and write their documents and labels to the new `folder`.

    Only training needs `keeps_words`, which also stores each text as ids of its words.
    """
    folder.mkdir()
    reading, xml = dataset.reading, dataset.sources("label_xml")
    options = replace(reading.options, label_attributes=arff.read_label_xml(*xml) if xml else ())
    inputs = list(_inputs(dataset, options))
    if tables := [(TABLES[each.format], each.source) for each in inputs if each.format in TABLES]:
        options = settle(tables, options)
    texts_file = next(iter(dataset.sources("label_texts")), None)
    texts = texts_file and read_label_texts(texts_file, options, dataset.reading.format)
    listed = numbered_labels(len(texts.titles)) if texts else ()
    writer, read = Writer(Store(folder), listed, keeps_words), []
    for each in inputs:
        read.append(writer.add_file(each, options))
        options = replace(options, known=options.known or read[0].layout)
    files = writer.files
    if len({facts.is_text for facts in files}) > 1:
        kinds = " but ".join(f"{f.name} holds {'text' if f.is_text else 'features'}" for f in files)
        raise InputError(f"{kinds}; give all the files as text, or all as features")

    if texts_file and texts:
        _require_a_row_for_each_label(texts_file, texts, writer)
        if not texts.titles[-1] and not read[0].label_names:
            texts_file.remark("its last row has no text, but counts as a label")
        write_json(folder / "label_texts.json", texts, indent=None)

    sources = [texts_file, *(source for each in inputs for source in (each.source, each.labels))]
    warnings = [warning for source in sources if source for warning in source.warnings]
    warnings += _idle_settings(dataset, bool(tables), files[0].is_text)
    if reading.tidy_labels and not writer.n_declared_labels:
        writer.merge_spellings()
    if files[0].is_text and reading.merge_rows is not False:
        warnings += _merge_rows(writer, dataset)
    warnings += _check(writer, read, reading)
    training = [c.layout for c, facts in zip(read, files, strict=True) if facts.role == "train"]
    meta = {
        "files": list(map(asdict, files)),
        "layout": asdict(replace(_common_layout(training), merged_rows=writer.has_merged)),
        "headings": writer.headings,
        "label_names": list(writer.label_ids),
        "n_declared_labels": writer.n_declared_labels,
        "feature_space": None if files[0].is_text else asdict(_space(files, reading.index_base)),
        "warnings": warnings,
    }
    write_json(folder / "parsed.json", meta, indent=None)
    write_json(folder / "words.json", list(writer.word_ids), indent=None)
    write_json(folder / "texts.json", writer.text_digest.hexdigest())


def _inputs(dataset: Dataset, options: ReadOptions) -> Iterator[Input]:
    setting = dataset.reading.format
    for role in PARTS:
        label_files = dataset.sources(f"{role}_labels") or repeat(None)
        sources = dataset.sources(role)
        for source, labels in zip(sources, label_files, strict=False):
            if labels and setting == "auto":
                name = readers.choose_format_without_labels(source, options)
            else:
                name = choose_format(source, setting, options)
            yield Input(role, source, labels, name, is_alone=len(sources) == 1)


def _require_a_row_for_each_label(source: Source, texts: LabelTexts, writer: Writer) -> None:
    """Refuse texts that are out of step with the labels. Blank lines may follow the last one."""
    n_rows, n_labels = len(texts.titles), writer.n_declared_labels
    if n_labels > n_rows or any(texts.titles[n_labels:]):
        raise source.error(
            f"has {n_rows:,} rows, but the training labels' header declares {n_labels:,} labels; "
            "give each label one row, an empty one if it has no text"
        )
    if (label := next(islice(writer.label_ids, n_labels, None), None)) is not None:
        remedy = "give each label one row, and count them from 0"
        if not label.isdecimal():
            remedy = "for labels that are not numbers, use dataset.label_set"
        raise source.error(
            f"holds the texts of the labels 0 to {n_labels - 1:,}, but a document has the label "
            f"{excerpt(label)}; {remedy}"
        )


def _common_layout(training: Sequence[Layout]) -> Layout:
    """Return the first file's layout, with the first table's text fields and all HTML fields."""
    texts = next((layout.text_fields for layout in training if layout.text_fields), ())
    html = list(dict.fromkeys(field for layout in training for field in layout.html_fields))
    return replace(training[0], text_fields=texts, html_fields=html)


def _idle_settings(dataset: Dataset, has_tables: bool, is_text: bool) -> Iterator[str]:
    """Yield a warning for each setting that is given, but that nothing has read."""
    of_tables = ("id_field", "text_fields", "label_fields", "where", "columns", "quotes", "sheet")
    has_names = "label_names" in dataset.files or "label_set" in dataset.files
    for names, is_read, reason in [
        (of_tables, has_tables, "no file was read as a table"),
        (("markup", "merge_rows"), is_text, "the files hold no text"),
        (("label_language",), has_names, "there is no label set and no file of names"),
    ]:
        for name in names:
            if not is_read and getattr(dataset.reading, name) not in (None, (), [], "auto"):
                yield f"dataset.{name} has no effect, since {reason}"


def _merge_rows(writer: Writer, dataset: Dataset) -> list[str]:
    """Merge the rows of each document if that is asked for or plainly meant, or else warn."""
    warnings = []
    for role, name in {facts.role: facts.name for facts in reversed(writer.files)}.items():
        if not (repeats := writer.repeats(role)):
            continue
        # A merge would move rows across the border between training and test.
        may_merge = role != "train" or not dataset.is_split_by_position
        if dataset.reading.merge_rows or (repeats.are_plain and may_merge):
            writer.merge_rows(role, repeats)
        elif len(repeats.differing):
            example = writer.text(role, repeats.differing[0])
            warnings += [f"{name}: {doubt}" for doubt in check_repeats(repeats, example)]
    return warnings


def _check(writer: Writer, read: Sequence[Contents], reading: Reading) -> list[str]:
    """Return the warnings about the labels of all files, and about the columns of each."""
    labels = writer.store.read_rows("labels")
    counts = np.bincount(labels.values, minlength=len(writer.label_ids)).tolist()
    used = Counter({name: n for name, n in zip(writer.label_ids, counts, strict=True) if n})
    warnings: dict[str, str] = {}  # A doubt is told once, whatever example each file gives.
    for at, (contents, facts) in enumerate(zip(read, writer.files, strict=True)):
        layout = replace(contents.layout, merged_rows=writer.has_merged)
        found = Findings(reading, layout, contents.columns(), used, labels.lengths)
        about_labels = check_labels(found) if at == 0 and not writer.n_declared_labels else ()
        for doubt in (*about_labels, *check_columns(found)):
            warnings.setdefault(doubt.partition(", such as")[0], f"{facts.name}: {doubt}")
    return list(warnings.values())


def _space(files: list[FileFacts], index_base: int | None) -> FeatureSpace:
    """Return the number of features, and whether their indices count from 0 or from 1.

    Both are decided once for all the files of a dataset.
    """
    open_files = [facts for facts in files if facts.may_count_from_one]
    with_zero = next((facts for facts in open_files if facts.has_index_zero), None)
    if index_base is None:
        # Files with a header count from 0, unless one has an index as high as its feature count.
        headed = [facts for facts in open_files if facts.declared_features is not None]
        proves_one = any(facts.last_index == facts.declared_features for facts in headed)
        index_base = int(bool(open_files) and not with_zero and (proves_one or not headed))
    if index_base == 1 and with_zero:
        raise InputError(f"{with_zero.name}: has a feature 0; set dataset.index_base=0")
    widths = []
    for facts in files:
        width = facts.last_index + 1 - (index_base if facts.may_count_from_one else 0)
        if facts.declared_features is not None and width > facts.declared_features:
            raise InputError(
                f"{facts.name}, line 1: the header declares {facts.declared_features:,} features "
                f"but the indices run from 0 to {facts.last_index:,}; correct the header"
            )
        widths.append(facts.declared_features or width)
    if max(widths) < 1:
        raise InputError(f"{files[0].name}: no row has a feature; write them as index:value")
    return FeatureSpace(max(widths), index_base)
