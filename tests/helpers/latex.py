"""These helpers compile LaTeX, where pdfLaTeX is installed."""

import re
import shutil
import subprocess

import pytest

HAS_LATEX = bool(shutil.which("pdflatex"))
needs_latex = pytest.mark.skipif(not HAS_LATEX, reason="needs pdflatex")


def compile_latex(file, folder):
    """Compile a document in which everything must fit, and return the log."""
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", file]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    misfits = re.findall("Overfull.*|.*too large.*", done.stdout)
    assert not misfits, misfits
    return done.stdout
