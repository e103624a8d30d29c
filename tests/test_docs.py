import doctest
import re
import shlex

import pytest

from tests.helpers import ROOT, toy
from tests.helpers.jobs import finished, jobs_in_this_process, results, run_py, xmtc
from tests.helpers.tables import as_csv
from xmtc import Tagger
from xmtc.data.features import tokens
from xmtc.metrics import ranking

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", ["baselines.md", "metrics.md", "python.md"])
def test_the_python_examples_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = "".join(blocks(page, "python"))
    assert "assert" in example
    exec(example, {})


def test_the_example_of_a_study_holds(toy_job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finished(*toy_job, "model=knn", "out=outputs")
    exec(*blocks("reports.md", "python"), {})
    assert (tmp_path / "paper/tables/scores-custom.tex").exists()


def test_the_walk_from_a_csv_file_to_a_nightly_command(write, tmp_path, tiny_encoder, monkeypatch):
    [start] = blocks("own-data.md", "csv")
    rows = [[r["id"], r["text"], "|".join(r["labels"])] for r in toy.records(200, seed=0)]
    write("catalogue.csv", start + as_csv(rows, delimiter=";"))
    write("new.csv", "ID;Title\n0777;topic0word0 topic0word1 topic0word2\n")
    script = "".join(blocks("own-data.md", "bash"))
    script = script.replace("export=tagger", f"export=tagger encoder.name={tiny_encoder}")
    script += "".join(blocks("upkeep.md", "bash")).replace("doubts.csv", "doubts.csv model=knn")
    write("march.csv", start + as_csv(rows[:20], delimiter=";").replace("filler", "other"))
    commands = [shlex.split(line, comments=True) for line in script.splitlines()]
    assert {command[0] for command in commands} == {"xmtc"}
    monkeypatch.chdir(tmp_path)
    with jobs_in_this_process():
        printed = "".join(xmtc(*command[1:]) for command in commands)
    assert "labels from 'Subjects', separated by bars" in printed
    assert (
        (tmp_path / "tagged.csv").read_text("utf-8").splitlines()[1].startswith("0777,cast iron,")
    )
    assert Tagger.load(tmp_path / "tagger").featuriser.n_documents == 202
    assert "wine" in Tagger.load(tmp_path / "tagger-2").label_names
    assert "that neither model trained on" in printed


@pytest.mark.parametrize("module", [tokens, ranking])
def test_the_examples_in_docstrings_hold(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


def test_a_method_is_added_as_the_docs_say(write, toy_job, tmp_path):
    write("centroids.py", *blocks("architecture.md", "python"))
    write("myconf/model/centroids.yaml", *blocks("architecture.md", "yaml"))
    model = ["--config-dir", "myconf", "model=centroids"]
    done = run_py(*model, *toy_job, env={"PYTHONPATH": "."}, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert results(tmp_path / "out")[0]["metrics"]["P@1"] > 0.9


def anchors(page):
    """Return the anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
