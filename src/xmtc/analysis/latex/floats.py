"""This module writes the floats of tables and figures, and a document that holds them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from xmtc.analysis.latex.layout import PADDING, SMALLEST, Layout, fit
from xmtc.analysis.latex.text import ANY_SCRIPT, breakable, ems, escaped, n_lines, needs_any_script
from xmtc.analysis.page import Page
from xmtc.analysis.tables.cell import Cell

_HEIGHT = 495  # A table of more points goes on in another float, so that each fits on a page.
_LEADING = 1.2
_FILLED = 0.92  # the share of a line that a paragraph fills
_RULES = 22  # the points that a panel's rules take, with the space around them
# This shrinks a panel only in a document that is narrower than the page that it was made for.
_AT_MOST_THE_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

Block = tuple[list[str], float]  # A block has lines of LaTeX, and about its height in points.


def table_floats(
    title: str,
    name: str,
    header: Sequence[str],
    groups: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    notes: Sequence[str],
    n_left: int,
    page: Page,
) -> str:
    """Return a table with its title as the caption, the label tab:NAME, and its notes below."""
    rows = [[*row[:n_left], *map(_tight, row[n_left:])] for row in rows]
    layout = fit(header, groups, rows, n_left, page)
    panels = (_Panel(layout, columns, n_left) for columns in layout.panels)
    blocks = [block for panel in panels for block in panel.blocks(header, groups, rows)]
    below = _notes(notes, max(page.column, *map(layout.width_of, layout.panels)))
    if below and blocks[-1][1] + below[0][1] <= _HEIGHT:  # Notes do not start a float of their own.
        (panel, height), (first, more) = blocks.pop(), below.pop(0)
        blocks.append(([*panel, *first], height + more))
    blocks += below
    floats = []
    for number, part in enumerate(_filled(blocks, _HEIGHT)):
        lines = [line for block, _ in part for line in block]
        caption = rf"\caption{{{breakable(title)}{' (continued)' if number else ''}.}}"
        label = [] if number else [rf"\label{{tab:{name}}}"]
        style = [r"\smallskip", rf"{_font(layout.size)}\setlength{{\tabcolsep}}{{{PADDING}pt}}"]
        floats.append(_float("table", layout.is_wide, [caption, *label, *style, *lines]))
    return "".join(floats)


def figure_float(caption: str, name: str, is_wide: bool) -> str:
    r"""Return a figure with the label fig:NAME. `\input` of it finds NAME.pdf in its own folder."""
    path = rf"\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi {name}.pdf"
    size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
    lines = [rf"\includegraphics[{size}]{{{path}}}", rf"\caption{{{breakable(caption)}}}"]
    return _float("figure", is_wide, [*lines, rf"\label{{fig:{name}}}"])


def document(floats: Iterable[str], page: Page) -> str:
    """Return a whole document with these floats, whose columns have the page's widths."""
    gap = page.text - 2 * page.column
    columns = f",twocolumn,columnsep={gap:g}pt" if gap >= 0 else ""
    size = f"paperwidth={page.text + 140:g}pt,paperheight=792pt,margin=70pt"
    preamble = [r"\documentclass{article}", rf"\usepackage[{size}{columns}]{{geometry}}"]
    preamble += [r"\usepackage{booktabs,graphicx}", r"\extrafloats{100}", r"\begin{document}"]
    # LaTeX holds only so many floats that it has not yet placed.
    body = (each + "\\clearpage\n" * (number % 10 == 9) for number, each in enumerate(floats))
    return "\n".join([*preamble, *body, r"\end{document}", ""])


@dataclass(frozen=True)
class _Panel:
    """A `_Panel` sets some of a table's columns."""

    layout: Layout
    columns: list[int]
    n_left: int

    def blocks(
        self, header: Sequence[str], groups: Sequence[str], rows: Sequence[Sequence[Cell]]
    ) -> Iterator[Block]:
        """Yield a tabular with the rows, or several if there are too many for a page."""
        head = [*self._groups(groups), self._row(list(map(Cell, header)), "b")]
        height = _RULES + sum(height for _, height in head)
        alignment = "".join(map(self._alignment, self.columns))
        if len(self.layout.panels) > 1:  # A method may have run on none of a panel's datasets.
            rows = [row for row in rows if any(row[c].text for c in self.columns[self.n_left :])]
        start = [_AT_MOST_THE_LINE, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        start += [*(line for lines, _ in head for line in lines), r"\midrule"]
        for part in _filled([self._row(row, "t") for row in rows], _HEIGHT - height):
            body = [line for lines, _ in part for line in lines]
            end = [r"\bottomrule", r"\end{tabular}}\par\smallskip"]
            yield [*start, *body, *end], height + sum(each for _, each in part)

    def _alignment(self, column: int) -> str:
        if column < self.n_left:
            return "l"
        space = self.layout.overhangs[column] + PADDING * (1 + (column != self.columns[-1]))
        return rf"r@{{\hspace{{{space:g}pt}}}}" if self.layout.overhangs[column] else "r"

    def _groups(self, groups: Sequence[str]) -> list[Block]:
        """Return the row of titles that span several columns, if there are any."""
        cells, rules, most, first = [], [], 0, 1
        for title, same in groupby(self.columns, groups.__getitem__):
            span = list(same)
            width = sum(self.layout.widths[c] for c in span) + 2 * PADDING * (len(span) - 1)
            text, count = self._wrapped(Cell(title), width, "b", r"\centering")
            cells.append(rf"\multicolumn{{{len(span)}}}{{c}}{{{text}}}")
            if title:
                rules.append(rf"\cmidrule(lr){{{first}-{first + len(span) - 1}}}")
            most, first = max(most, count), first + len(span)
        lines = [" & ".join(cells) + r" \\", " ".join(rules)]
        return [(lines, (most + 0.5) * _LEADING * self.layout.size)] if rules else []

    def _row(self, cells: Sequence[Cell], anchor: str) -> Block:
        texts, most = [], 1
        for column in self.columns:
            cell, width = cells[column], self.layout.widths[column]
            if column < self.n_left:
                text, count = self._wrapped(cell, width, anchor, r"\raggedright")
            else:  # A mark hangs to the right, so that the digits stay in line.
                text, count = self._wrapped(cell._replace(mark=""), width, anchor, r"\raggedleft")
                text = re.sub(r"(?<![\w-])-(?=\d)", "$-$", text)
                text += rf"\rlap{{{_mark(cell.mark)}}}" if cell.mark else ""
            texts.append(text)
            most = max(most, count)
        return [" & ".join(texts) + r" \\"], most * _LEADING * self.layout.size

    def _wrapped(self, cell: Cell, width: float, anchor: str, alignment: str) -> tuple[str, int]:
        """Return a cell that is at most `width` wide, with about its number of lines."""
        need = self.layout.size * ems(cell.text, cell.bold)
        is_wrapped = need > width + 1e-6
        text = breakable(cell.text) if is_wrapped else escaped(cell.text)
        if text and (cell.bold or cell.italic):
            text = rf"\{'textbf' if cell.bold else 'textit'}{{{text}}}"
        text += _mark(cell.mark)
        if not is_wrapped:
            return text, 1
        box = rf"\parbox[{anchor}]{{{width:.1f}pt}}{{{alignment}\strut {text}\strut}}"
        return box, n_lines(cell.text, cell.bold, width / self.layout.size)


def _tight(cell: Cell) -> Cell:
    return cell._replace(text=cell.text.replace(" \u00b1 ", "\u00b1"))


def _mark(mark: str) -> str:
    signs = "".join(r"$\ast$" if sign == "*" else escaped(sign) for sign in mark)
    return signs and rf"\textsuperscript{{{signs}}}"


def _notes(notes: Sequence[str], width: float) -> list[Block]:
    """Return the notes as one paragraph, or as several if they are too long for a page."""
    line = _LEADING * SMALLEST
    texts = (re.sub(r"^(\$\\\w+\$) ", r"\1~", breakable(note)) for note in notes)  # after a mark
    heights = (line * SMALLEST * ems(f"{note} ") / (_FILLED * width) for note in notes)
    blocks = [([text], height) for text, height in zip(texts, heights, strict=True)]
    box = rf"\ifdim\linewidth<{width:.0f}pt\linewidth\else{width:.0f}pt\fi"
    start = rf"\parbox{{{box}}}{{{_font(SMALLEST)}\raggedright"
    return [
        ([start, *(lines[0] for lines, _ in part), r"\par}"], line + sum(h for _, h in part))
        for part in _filled(blocks, _HEIGHT)
        if part
    ]


def _filled(blocks: Sequence[Block], room: float) -> list[list[Block]]:
    """Divide blocks, in their order, into one or more parts that are at most `room` high."""
    parts: list[list[Block]] = [[]]
    for block in blocks:
        if parts[-1] and sum(height for _, height in parts[-1]) + block[1] > room:
            parts.append([])
        parts[-1].append(block)
    return parts


def _font(size: int) -> str:
    return rf"\fontsize{{{size}}}{{{_LEADING * size:g}}}\selectfont"


def _float(kind: str, is_wide: bool, lines: Sequence[str]) -> str:
    kind += "*" * is_wide
    scripts = ANY_SCRIPT if any(map(needs_any_script, lines)) else ()
    start = [rf"\begin{{{kind}}}[tp]", r"\centering\sloppy", *scripts]
    return "\n".join([*start, *lines, rf"\end{{{kind}}}", ""])
