"""This module renders a table as HTML, Markdown, LaTeX or CSV, with all of its text escaped."""

import csv
import html
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from xmtc.analysis.latex.floats import table_floats
from xmtc.analysis.page import Page
from xmtc.analysis.tables.cell import HIT, MISS, Cell, one_line
from xmtc.files import as_cell


@dataclass(frozen=True)
class Table:
    """A `Table` holds rows of text, and renders them as HTML, Markdown, LaTeX or CSV.

    All text is escaped, so no cell is read as markup. Jupyter displays a table as HTML.

    Attributes:
        title: The caption.
        header: The columns' titles.
        rows: The rows. Each cell has a `text`, the flags `bold` and `italic`, and a `mark`, which
            is a footnote sign.
        notes: The sentences below the table, which explain its marks and its gaps.
        n_left: The number of leading columns that hold text and are aligned left. The others hold
            numbers and are aligned right.
        is_prose: If true, the last column holds sentences, which may wrap.
        is_detail: If true, the report's page shows only the title until that is clicked.
        groups: If it is not empty, it has the title that stands above each column's own, or "".
        name: The name of its files in a report.
        page: The page that its LaTeX fits.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    n_left: int = 1
    is_prose: bool = False
    is_detail: bool = False
    groups: Sequence[str] = ()
    name: str = ""
    page: Page = field(default_factory=Page)

    @property
    def _full_header(self) -> list[str]:
        """Return the columns' titles with their groups', for the forms that have one header row."""
        pairs = zip_longest(self.groups, self.header)
        return [f"{group}: {title}" if group else title for group, title in pairs]

    def html(self) -> str:
        """Return the table with its title and notes as an HTML fragment."""

        def row(tag: str, cells: Sequence[Cell]) -> str:
            shown = (_styled(c, _html, "<b>{}</b>", "<i>{}</i>") for c in cells)
            marks = (f"<sup>{html.escape(c.mark)}</sup>" if c.mark else "" for c in cells)
            return "".join(
                f'<{tag} class="{"text" if at < self.n_left else "number"}">{text}{mark}</{tag}>'
                for at, (text, mark) in enumerate(zip(shown, marks, strict=True))
            )

        body = "\n".join(f"<tr>{row('td', cells)}</tr>" for cells in self.rows)
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        spans = (
            f'<th class="{"group" if title else "text"}" colspan="{len(list(same))}">'
            f"{html.escape(title)}</th>"
            for title, same in groupby(self.groups)
        )
        groups = f'<tr class="groups">{"".join(spans)}</tr>' if self.groups else ""
        style = " prose" if self.is_prose else ""
        return (
            # Jupyter's MathJax would otherwise read dollars in a label as a formula.
            f'<div class="table tex2jax_ignore mathjax_ignore{style}">'
            f'<p class="caption">{html.escape(self.title)}</p><div class="scroll" tabindex="0">'
            f"<table><thead>{groups}<tr>{row('th', list(map(Cell, self.header)))}</tr></thead>"
            f'<tbody>\n{body}</tbody></table></div><ul class="notes">{notes}</ul></div>'
        )

    def _repr_html_(self) -> str:
        return self.html()

    def markdown(self) -> str:
        """Return the table with its title and notes as GitHub-flavoured Markdown."""

        def row(cells: Sequence[Cell]) -> str:
            texts = (_styled(c, _markdown, "**{}**", "_{}_") + _markdown(c.mark) for c in cells)
            return f"| {' | '.join(texts)} |"

        rule = ["---" if at < self.n_left else "--:" for at in range(len(self.header))]
        lines = [f"**{_markdown(self.title)}**", "", row(list(map(Cell, self._full_header)))]
        lines += [f"|{'|'.join(rule)}|", *map(row, self.rows)]
        if self.notes:
            lines += ["", *(f"- {_markdown(note)}" for note in self.notes)]
        return "\n".join(lines) + "\n"

    def latex(self) -> str:
        """Return the table as a LaTeX float that fits the page, with the label tab:NAME.

        Its title is the caption, and its notes stand below it. The document must load the packages
        booktabs and graphicx.
        """
        name = re.sub(r"[^\w-]+", "-", self.name or self.title.lower(), flags=re.ASCII)
        content = self.header, self.groups or [""] * len(self.header), self.rows, self.notes
        return table_floats(self.title, name, *content, self.n_left, self.page)

    def csv(self) -> str:
        """Return the header and the rows as CSV, without the title, the marks and the notes.

        A cell that a spreadsheet would take for a formula gets an apostrophe before it.
        """
        file = io.StringIO()
        rows = [self._full_header, *([cell.text for cell in row] for row in self.rows)]
        csv.writer(file).writerows(map(as_cell, row) for row in rows)
        return file.getvalue()


def _styled(cell: Cell, escape: Callable[[str], str], bold: str, italic: str) -> str:
    text = escape(cell.text)
    return (bold if cell.bold else italic if cell.italic else "{}").format(text) if text else ""


def _html(text: str) -> str:
    """Escape text for HTML, and highlight each predicted label that is a hit."""
    return re.sub(f"{HIT}.*?(?=; {HIT}|; {MISS}|$)", r"<mark>\g<0></mark>", html.escape(text))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", one_line(text))
