"""This module writes the report: one self-contained page, and each table and figure as a file."""

import base64
import io
import os
import warnings
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure

from xmtc.analysis.figures.canvas import INCH, STYLE
from xmtc.analysis.latex.floats import document, figure_float
from xmtc.analysis.study import Study
from xmtc.errors import require
from xmtc.files import as_cell, staged, without_nul

# Each section of the page has a title, its kinds of table, and its kinds of figure.
_SECTIONS = [
    ("Data", ["data"], []),
    ("Scores", ["main", "overview", "scores"], []),
    ("Differences", ["differences"], []),
    ("Tuning", ["tuning", "trials"], []),
    ("Ablation", ["ablation"], ["ablation"]),
    ("Curves", ["sensitivity", "learning"], ["sensitivity", "learning", "validation"]),
    ("Costs", ["times", "costs"], ["time"]),
    ("Scalability", ["scalability"], ["scalability"]),
    ("Rare labels", ["frequency"], ["frequency"]),
    ("Examples", ["examples"], []),
]
_WRITTEN_NAMES = ("index.html", "scores.csv", "tables", "figures")
_DPI = 220


class _Image(NamedTuple):
    """An `_Image` is a figure for the page, as PNG in Base64. A wide one has a narrow form too."""

    caption: str
    png: str
    narrow: str | None


def write_report(
    study: Study, folder: str | os.PathLike[str], *, columns: int | None = None
) -> Path:
    """Write a study's report, and return the path of its index.html.

    The report consists of index.html, scores.csv, tables/ and figures/.

    Args:
        study: The runs, and the choices of what to show.
        folder: The folder to write to, which is created if need be. An earlier report there is
            replaced, and other files stay. If the folder has one of the four names above but holds
            no report, it is refused.
        columns: The number of a paper's columns that every figure takes, as for `Study.figures`.
    """
    folder = Path(folder)
    is_free = not any((folder / name).exists() for name in _WRITTEN_NAMES)
    has_report = (folder / "tables" / "all.tex").exists()
    problem = f"{folder}: holds files that a report would replace; name another folder"
    require(is_free or has_report, problem)
    folder.mkdir(parents=True, exist_ok=True)
    with staged(folder / "figures") as pictures, staged(folder / "tables") as texts:
        pictures.mkdir()
        texts.mkdir()
        sections, table_floats, figure_floats = [], [], []
        for title, table_kinds, figure_kinds in _SECTIONS:
            tables = study.tables(*table_kinds)
            for name, table in tables.items():
                forms = {"md": table.markdown(), "tex": table.latex(), "csv": table.csv()}
                for suffix, text in forms.items():
                    _write(texts / f"{name}.{suffix}", text)
                table_floats.append(forms["tex"])
            images = _draw(study, figure_kinds, columns, pictures) if figure_kinds else {}
            figure_floats += [rf"\input{{{name}.tex}}" for name in images]
            if tables or images:
                sections.append({"title": title, "tables": tables, "images": images})
        _write(texts / "all.tex", document(table_floats, study.page))
        _write(pictures / "all.tex", document(figure_floats, study.page))

    frame = study.frame().map(lambda value: as_cell(value) if isinstance(value, str) else value)
    template = (files("xmtc.analysis") / "report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(sections=sections)
    for name, text in {"scores.csv": frame.to_csv(index=False), "index.html": page}.items():
        with staged(folder / name) as draft:
            _write(draft, text)
    return folder / "index.html"


def _draw(study: Study, kinds: list[str], columns: int | None, folder: Path) -> dict[str, _Image]:
    """Save the figures as PNG, PDF and LaTeX, and return them for the page to embed."""
    images = {}
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for kind in kinds:
            figures = study.figures(kind, columns=columns)
            wide = [
                n for n, f in figures.items() if f.get_figwidth() * INCH > study.page.column + 1
            ]
            narrow = study.figures(kind, columns=1) if wide else {}  # These are for a phone.
            for name, figure in figures.items():
                (folder / f"{name}.png").write_bytes(png := _png(figure))
                figure.set_layout_engine("none")  # The layout takes most of the time, and is made.
                figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
                caption = str(figure.get_label())
                _write(folder / f"{name}.tex", figure_float(caption, name, name in wide))
                for_phone = _base64(_png(narrow[name])) if name in wide else None
                images[name] = _Image(caption, _base64(png), for_phone)
    return images


def _png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", dpi=_DPI)
    return file.getvalue()


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _write(path: Path, text: str) -> None:
    path.write_text(without_nul(text), encoding="utf-8", errors="backslashreplace", newline="")
