import doctest
import re

import pytest

from tests.helpers import ROOT
from tests.helpers.jobs import results, run_py
from xmtc.data import tokens
from xmtc.metrics import ranking

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", ["baselines.md", "metrics.md"])
def test_the_python_examples_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [example] = blocks(page, "python")
    assert "assert" in example
    exec(example, {})


@pytest.mark.parametrize("module", [tokens, ranking])
def test_the_examples_in_docstrings_hold(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


def test_a_method_is_added_as_the_docs_say(write, toy_job, tmp_path):
    write("centroids.py", *blocks("architecture.md", "python"))
    write("myconf/model/centroids.yaml", *blocks("architecture.md", "yaml"))
    own = ["--config-dir", "myconf", "model=centroids"]
    done = run_py(*own, *toy_job, env={"PYTHONPATH": "."}, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert results(tmp_path / "out")[0]["metrics"]["P@1"] > 0.9


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]+)[^):]*\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
