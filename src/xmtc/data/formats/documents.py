"""This module reads a folder that has a file for each document: plain text, HTML or PDF.

A document's labels are in the file beside it that has the same name and another suffix.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from xmtc.data.formats import limits, markup
from xmtc.data.formats.archives import is_html
from xmtc.data.formats.blocks import Contents, Record, text_contents
from xmtc.data.formats.labels.separators import Unclear, choose_for_cells
from xmtc.data.formats.labels.style import LabelSurvey, cell_reader, labels_on
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.column_names import count_known
from xmtc.data.formats.values import excerpt, starts_a_structure
from xmtc.errors import how_to_install
from xmtc.files import files_in

_HTML = (".html", ".htm", ".xhtml")
# If a document is there in several forms, the first of these is read.
_DOCUMENTS = (".txt", ".text", ".md", *_HTML, ".pdf")
_LABELS = (".tsv", ".key", ".lab", ".labels", ".tags")


def are_documents(source: Source) -> bool:
    """Return whether `source` is a folder, or one document that is an HTML page or a PDF file."""
    path = source.path
    return path.is_dir() or (path.is_file() and path.suffix.lower() in (*_HTML, ".pdf"))


def visible_files(folder: Path) -> list[str]:
    """List the files in a folder and its subfolders by relative path, without hidden ones."""
    return [name for name in files_in(folder) if "/." not in f"/{name}"]


def read(source: Source, options: ReadOptions) -> Contents:
    """Read a folder's documents in the order of their names, which are their ids."""
    if not source.path.is_dir():
        return text_contents(iter([Record(_text_of(source), id=source.path.name)]))
    pairs = _pairs(source, options)
    cells = _label_cells({name: _lines(source, file) for name, file in pairs.items() if file})
    layout = _style(source, list(cells.values()), options.layout)
    read_cell = cell_reader(layout)

    def records() -> Iterator[Record]:
        for name, label_file in pairs.items():
            labels = labels_on(
                source.member(label_file or name), None, read_cell, cells.get(name, "")
            )
            file = source.member(name)
            text = _text_of(file)
            if not text:
                source.notice("documents without text, as a scanned PDF file is", name)
            source.adopt(file, name)
            yield Record(text, labels, name)

    return text_contents(records(), layout)


def _pairs(source: Source, options: ReadOptions) -> dict[str, str | None]:
    """Return each document's file, with its file of labels. Warn of any file that is neither."""
    names = visible_files(source.path)
    by_stem: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        path = PurePosixPath(name)
        stem, suffix = name.removesuffix(path.suffix), path.suffix.lower()
        inner = PurePosixPath(stem).suffix
        if inner.lower() in (*_DOCUMENTS, *_LABELS):  # as in a.txt.labels and a.labels.txt
            stem = stem.removesuffix(inner)
            suffix = inner.lower() if inner.lower() in _LABELS else suffix
        by_stem[stem].setdefault(suffix, name)
    groups = [files for files in by_stem.values() if not files.keys().isdisjoint(_DOCUMENTS)]
    if not groups and (names or not options.ignore_labels):
        found = f"but files such as {excerpt(names[0])}" if names else "or any other file"
        remedy = "name one file" + ("" if options.ignore_labels else ", or a list as in [a,b]")
        raise source.error(
            f"is a folder with no .txt, .html or .pdf document, {found}; to read tables, {remedy}"
        )
    others = Counter(s for files in groups for s in files if s not in _DOCUMENTS)
    suffixes = [s for s in _LABELS if s in others] or [s for s, _ in others.most_common(1)]
    used = {name for files in groups for s, name in files.items() if s in (*_DOCUMENTS, *suffixes)}
    for name in names:
        if name not in used:
            source.notice("files skipped that are neither a document nor its labels", name)
    suffixes = [] if options.ignore_labels else suffixes
    return {
        next(files[s] for s in _DOCUMENTS if s in files): next(
            (files[s] for s in suffixes if s in files), None
        )
        for files in groups
    }


def _lines(folder: Source, name: str) -> list[str]:
    file = folder.member(name)
    lines = [line.strip() for _, line in file.lines() if line.strip()]
    folder.adopt(file, name)
    return lines


def _label_cells(files: dict[str, list[str]]) -> dict[str, str]:
    """Return each file of labels as a cell, without a header or a name or weight after a label."""
    firsts = {lines[0] for lines in files.values() if lines}
    has_header = len(firsts) == 1 < len(files) and count_known(re.split("[\t,;]", min(firsts)), ())
    bodies = {name: lines[1:] if has_header else lines for name, lines in files.items()}
    n_tabs = {line.count("\t") for lines in bodies.values() for line in lines}
    tabs_separate = len(n_tabs) > 1 and max(map(len, bodies.values())) == 1

    def label(line: str) -> str:
        if uri := re.match(r"<\w+:[^<>]+>(?!\s*<)", line):
            return uri[0]
        return line.replace("\t", "\n") if tabs_separate else line.partition("\t")[0]

    def cell(lines: list[str]) -> str:
        is_json = starts_a_structure(whole := " ".join(lines)) or re.match(r'\[\s*"', whole)
        return whole if is_json else "\n".join(map(label, lines))

    return {name: cell(lines) for name, lines in bodies.items()}


def _style(source: Source, cells: Sequence[str], given: Layout) -> Layout:
    """Return how the labels are written. If a file has several lines, each line is one label."""
    style = Layout().with_style_of(given)
    if style.label_separator == "auto" and any("\n" in cell for cell in cells):
        style = replace(style, label_separator="none")
    survey = LabelSurvey()
    survey.add(cells)
    try:
        return survey.settle(style, choose_for_cells)
    except Unclear as error:
        raise source.error(str(error)) from None


def _text_of(file: Source) -> str:
    try:
        with file.path.open("rb") as stream:
            start = stream.read(1024)
            if file.path.suffix.lower() == ".pdf":
                return _text_of_pdf(file)
            if file.path.stat().st_size > limits.LINE_BYTES:
                raise file.error(f"is larger than {limits.LINE_BYTES >> 20} MiB; split it")
            if file.path.suffix.lower() in _HTML or is_html(start):
                return markup.to_text(start + stream.read())
    except OSError as error:
        raise file.error(f"cannot be read ({error.strerror})") from None
    return "\n".join(line for _, line in file.lines()).strip()


def _text_of_pdf(file: Source) -> str:
    try:
        import pypdf
    except ImportError:
        raise file.error(f"PDF files need an extra: {how_to_install('pdf')}") from None
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It logs each flaw that it gets past.
    try:
        return "\n".join(page.extract_text() for page in pypdf.PdfReader(file.path).pages).strip()
    except Exception as error:  # On a damaged file, pypdf raises errors of many kinds.
        problem = f"is a damaged or protected PDF file ({error})"
        raise file.error(f"{problem}; replace it, or put its text beside it as .txt") from None
