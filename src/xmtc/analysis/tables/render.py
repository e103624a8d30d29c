"""This module renders a table as HTML, Markdown, LaTeX or CSV, with all of its text escaped."""

import csv
import html
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xmtc.files import as_cell

HIT, MISS = "\u2713\u00a0", "\u2717\u00a0"  # A tick or a cross goes before a predicted label.
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in '[]*`"'},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\u2713": r"$\surd$",
    "\u2717": r"$\times$",
    "\u00b1": r"$\pm$",
    "\u2020": r"\dag{}",
    "\u2021": r"\ddag{}",
}


class Cell(NamedTuple):
    """A `Cell` is a piece of plain text with its style. `mark` is a footnote sign, such as "*"."""

    text: str
    bold: bool = False
    italic: bool = False
    mark: str = ""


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
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    n_left: int = 1
    is_prose: bool = False
    is_detail: bool = False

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
        style = " prose" if self.is_prose else ""
        return (
            # Jupyter's MathJax would otherwise read dollars in a label as a formula.
            f'<div class="table tex2jax_ignore mathjax_ignore{style}">'
            f'<p class="caption">{html.escape(self.title)}</p><div class="scroll" tabindex="0">'
            f"<table><thead><tr>{row('th', list(map(Cell, self.header)))}</tr></thead>"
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
        lines = [f"**{_markdown(self.title)}**", "", row(list(map(Cell, self.header)))]
        lines += [f"|{'|'.join(rule)}|", *map(row, self.rows)]
        if self.notes:
            lines += ["", *(f"- {_markdown(note)}" for note in self.notes)]
        return "\n".join(lines) + "\n"

    def latex(self) -> str:
        """Return the table as LaTeX, with its title and notes in the caption.

        The document must load the packages booktabs, graphicx and longtable.
        """

        def row(cells: Sequence[Cell]) -> str:
            texts = (_styled(c, _latex, r"\textbf{{{}}}", r"\textit{{{}}}") for c in cells)
            marks = (rf"\rlap{{{_latex(c.mark)}}}" if c.mark else "" for c in cells)
            return " & ".join(map(str.__add__, texts, marks)) + r" \\"

        body = [r"\toprule", row(list(map(Cell, self.header))), r"\midrule"]
        body += [*map(row, self.rows), r"\bottomrule"]
        caption = rf"\caption[]{{{_latex(' '.join([f'{self.title}.', *self.notes]))}}}"
        if self.is_prose:
            columns = "l" * (len(self.header) - 2) + r"p{0.2\linewidth}p{0.6\linewidth}"
            lines = [
                rf"\begin{{longtable}}{{{columns}}}",
                rf"{caption} \\",
                *body,
                r"\end{longtable}",
            ]
        else:
            columns = "l" * self.n_left + "r" * (len(self.header) - self.n_left)
            shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
            lines = [r"\begin{table}[htbp]", r"\centering", caption, shrink]
            lines += [rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}}", r"\end{table}"]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        """Return the header and the rows as CSV, without the title, the marks and the notes.

        A cell that a spreadsheet would take for a formula gets an apostrophe before it.
        """
        file = io.StringIO()
        rows = [self.header, *([cell.text for cell in row] for row in self.rows)]
        csv.writer(file).writerows(map(as_cell, row) for row in rows)
        return file.getvalue()


def _styled(cell: Cell, escape: Callable[[str], str], bold: str, italic: str) -> str:
    text = escape(cell.text)
    return (bold if cell.bold else italic if cell.italic else "{}").format(text) if text else ""


def _html(text: str) -> str:
    """Escape text for HTML, and highlight each predicted label that is a hit."""
    return re.sub(f"{HIT}.*?(?=; {HIT}|; {MISS}|$)", r"<mark>\g<0></mark>", html.escape(text))


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in _one_line(text)).replace("--", "-{}-")
