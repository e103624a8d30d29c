import csv
import os
import shutil

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

from tests.analysis.conftest import HOSTILE
from tests.helpers import ROOT
from tests.helpers.browser import chromium
from tests.helpers.jobs import xmtc
from tests.helpers.latex import compile_latex, needs_latex
from xmtc.analysis import load_runs


@pytest.fixture(scope="module")
def report(grid):
    xmtc("report", grid, "--models", "ridge==A1 <b>$_^", "knn,popularity,fastxml,cnnkim,xmlcnn")
    return grid / "report"


def test_every_table_and_figure_comes_in_every_form(report):
    def stems(pattern):
        return {path.stem for path in report.glob(pattern)}

    kinds = ("time", "validation", "ablation", "scalability", "frequency")
    curves = {"sensitivity-neighbours", "sensitivity-label_fraction"}
    assert stems("figures/*.png") == {*curves, *(f"{kind}-custom" for kind in kinds)}
    assert stems("figures/*.png") == stems("figures/*.pdf") == stems("figures/*.tex") - {"all"}
    assert stems("tables/*.md") == stems("tables/*.csv") == stems("tables/*.tex") - {"all"}
    assert {"data", "scores-custom", "costs-custom", "examples-custom-1"} < stems("tables/*.md")
    assert stems("tables/scalability*.md") == {
        f"scalability-{n}-custom" for n in ("train", "memory")
    }


def test_no_cell_is_a_formula(report):
    lines = [
        line for path in report.rglob("*.csv") for line in path.read_text("utf-8").splitlines()
    ]
    cells = {cell for row in csv.reader(lines) for cell in row}
    assert "'=A1 <b>$_^" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


@needs_latex
def test_the_latex_compiles(report, tmp_path):
    assert r"\textbackslash{}input\{x\} 5\% \& \$a\_b\$" in (report / "tables/all.tex").read_text(
        "utf-8"
    )
    compile_latex(report / "tables/all.tex", tmp_path)
    figures = shutil.copytree(report / "figures", tmp_path / "figures")
    compile_latex("all.tex", figures)


def test_the_page_stands_alone_fits_the_window_and_shows_labels_as_text(report):
    browser_path = chromium()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page(offline=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.set_content((report / "index.html").read_text("utf-8"))
        assert [url for url in requests if not url.startswith("data:")] == []
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 7
        assert page.locator("script").count() == 0
        assert all(label in page.text_content("main") for label in HOSTILE.values())
        assert "custom, 50% of the labels: costs" in page.locator("summary").all_inner_texts()
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        for width in (1400, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate("Math.max(...[...document.images].map(i => i.width))") < width


def test_a_report_replaces_only_a_report(grid, write, tmp_path):
    page = write("site/index.html", "mine")
    with pytest.raises(SystemExit, match="would replace"):
        xmtc("report", grid, "--output", page.parent)
    assert page.read_text() == "mine"
    with pytest.raises(SystemExit, match="holds no runs"):
        xmtc("report", page.parent)


def test_a_damaged_run_is_left_out_and_a_newer_one_refused(grid, tmp_path, write, caplog):
    for run in [run for run in load_runs(grid) if run.model == "knn"]:
        copy = shutil.copytree(run.path, tmp_path / "deep/down" / run.path.name)
    (copy / "truth.npz").write_bytes(b"PK")
    assert len(load_runs(tmp_path)) == 1
    assert f"{copy.name} is left out" in caplog.text
    write("new/result.json", '{"format_version": 99}')
    with pytest.raises(SystemExit, match="upgrade xmtc"):
        xmtc("report", tmp_path)


@pytest.fixture(scope="module")
def kernel(grid, tmp_path_factory):
    """Start one Jupyter kernel for all the notebooks, so that it imports the libraries once."""
    manager = AsyncKernelManager()
    environment = os.environ | {"XMTC_RUNS": str(grid), "PYTHONWARNINGS": "ignore:IProgress"}
    run_sync(manager.start_kernel)(cwd=str(tmp_path_factory.mktemp("notebooks")), env=environment)
    yield manager
    run_sync(manager.shutdown_kernel)()


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_shows_tables_and_figures_as_saved_and_when_it_runs(kernel, path):
    def shown():
        outputs = [out for cell in notebook.cells for out in cell.get("outputs", ())]
        assert not [out["text"] for out in outputs if out.get("name") == "stderr"]
        return {kind for out in outputs for kind in out.get("data", ())}

    notebook = nbformat.read(path, as_version=4)
    assert {"text/html", "image/png"} <= shown()
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))  # Forget the last notebook.
    client = NotebookClient(notebook, km=kernel)
    client.execute()
    client.kc.stop_channels()
    assert {"text/html", "image/png"} <= shown()
