"""This module writes the report: one self-contained page, and each table and figure as a file."""

import base64
import os
import warnings
from importlib.resources import files
from pathlib import Path

import jinja2
import matplotlib

from xmtc.analysis.figures import STYLE
from xmtc.analysis.study import Study
from xmtc.errors import require
from xmtc.files import as_cell, staged, without_nul

# Each section of the page has a title, its kinds of table, and its kinds of figure.
_SECTIONS = [
    ("Data", ["data"], []),
    ("Scores", ["overview", "scores"], []),
    ("Ablation", [], ["ablation"]),
    ("Costs", ["times", "costs"], ["time"]),
    ("Scalability", ["scalability"], ["scalability"]),
    ("Rare labels", ["frequency"], ["frequency"]),
    ("Examples", ["examples"], []),
]
_WRITTEN_NAMES = ("index.html", "scores.csv", "tables", "figures")
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,iftex,longtable}
\ifPDFTeX % which lacks most scripts: LuaLaTeX with a fitting font has them
  \usepackage[T1]{fontenc}
  \makeatletter\def\UTFviii@undefined@err#1{?}\makeatother
\fi
\extrafloats{500}
\begin{document}
"""


def write_report(study: Study, folder: str | os.PathLike[str]) -> Path:
    """Write a study's report, and return the path of its index.html.

    The report consists of index.html, scores.csv, tables/ and figures/.

    Args:
        study: The runs, and the choices of what to show.
        folder: The folder to write to, which is created if need be. An earlier report there is
            replaced, and other files stay. If the folder has one of the four names above but holds
            no report, it is refused.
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
        sections, latex = [], [_PREAMBLE]
        for title, table_kinds, figure_kinds in _SECTIONS:
            tables = study.tables(*table_kinds) if table_kinds else {}
            for name, table in tables.items():
                forms = {"md": table.markdown(), "tex": table.latex(), "csv": table.csv()}
                for suffix, text in forms.items():
                    _write(texts / f"{name}.{suffix}", text)
                latex.append(forms["tex"])
            images = _draw(study, figure_kinds, pictures) if figure_kinds else {}
            if tables or images:
                sections.append({"title": title, "tables": tables, "images": images})
                latex.append("\\clearpage\n")
        _write(texts / "all.tex", "\n".join([*latex, "\\end{document}\n"]))

    frame = study.frame().map(lambda value: as_cell(value) if isinstance(value, str) else value)
    template = (files("xmtc.analysis") / "report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(sections=sections)
    for name, text in {"scores.csv": frame.to_csv(index=False), "index.html": page}.items():
        with staged(folder / name) as draft:
            _write(draft, text)
    return folder / "index.html"


def _draw(study: Study, kinds: list[str], folder: Path) -> dict[str, str]:
    """Save the figures as PDF and PNG, and return each PNG in Base64, for the page to embed."""
    images = {}
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, figure in study.figures(*kinds).items():
            figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
            figure.savefig(folder / f"{name}.png", dpi=160)
            images[name] = base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
    return images


def _write(path: Path, text: str) -> None:
    path.write_text(without_nul(text), encoding="utf-8", errors="backslashreplace", newline="")
