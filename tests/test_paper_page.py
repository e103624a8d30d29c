"""docs/paper.md is followed from its first file to the PDF, on two toy datasets."""

import re
import shlex

from tests.helpers import ROOT, toy
from tests.helpers.jobs import jobs_in_this_process, results, xmtc
from tests.helpers.latex import HAS_LATEX, compile_latex
from tests.test_docs import blocks

SMALLER = {"bibtex": "first", "cooking": "second", "trials: 8": "trials: 2"}


def test_the_page_leads_from_an_outside_model_to_a_pdf(write, tmp_path, monkeypatch):
    page = (ROOT / "docs/paper.md").read_text("utf-8")
    for old, new in SMALLER.items():
        page = page.replace(old, new)
    files = r"```\w+\n((?:# @package \w+\n)?[#%] (\S+\.\w+)\n.*?)```"
    for content, name in re.findall(files, page, re.DOTALL):
        write(name, content)
    for seed, name in enumerate(["first", "second"]):
        train = toy.write_jsonl(tmp_path / f"{name}.jsonl", toy.records(100, seed))
        write(f"myconf/dataset/{name}.yaml", f"train: {train}\n")
    export, grid, *commands = "".join(blocks("paper.md", "bash")).splitlines()
    assert (export, commands[-2:]) == ("export PYTHONPATH=.", ["pdflatex paper"] * 2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with jobs_in_this_process():
        for number, command in enumerate(commands[:-2]):
            words = shlex.split(command.replace("$grid", *re.findall('"(.*)"', grid)))
            # Only the comparison gets all the seeds and both datasets here.
            smaller = ["seed=0", "dataset=second"] if number else []
            xmtc(*words[1:], *(["threads=1", *smaller] if words[1] == "run" else []))

    runs = results("outputs")
    assert (len(runs), {len(run["tuning"]["trials"]) for run in runs}) == (18 + 1 + 6, {2})
    main = (tmp_path / "outputs/report/tables/main.md").read_text("utf-8")
    assert re.findall(r"^\| (.+?)§", main, re.MULTILINE) == ["Centroids", "kNN", "Label tree"]
    assert (main.count("±"), "second: R@10" in main) == (3 * 2 * 3 + 1, True)
    paper = (tmp_path / "paper.tex").read_text("utf-8")
    floats = [
        (tmp_path / f"{path}.tex").read_text() for path in re.findall(r"input\{(.+)\}", paper)
    ]
    labels = [label for text in floats for label in re.findall(r"label\{(.+)\}", text)]
    assert sorted(labels) == sorted(re.findall(r"ref\{(.+?)\}", paper))
    if HAS_LATEX:
        compile_latex("paper", tmp_path)
        assert "undefined" not in compile_latex("paper", tmp_path)
