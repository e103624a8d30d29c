"""Each entry point imports only what it uses, and no modules import each other in a circle."""

import json
import subprocess
from graphlib import TopologicalSorter

import grimp
import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.light import beyond_the_light_install, pins, python_without


def run_without(modules, program, *arguments):
    """Run a program in a process in which importing any of the modules fails."""
    done = subprocess.run(
        python_without(modules, program, *arguments), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("label_tree", {}),
        ("ensemble", {"members": {"tree": {"model": "label_tree"}}}),
        ("reranker", {}),
    ],
)
def test_a_cpu_model_predicts_with_the_light_install(model, settings, write, tmp_path):
    corpus = xmtc.load_corpus(list(toy.records(80, seed=0)))
    xmtc.fit(corpus, model, settings, calibrate=True).save(tmp_path / "model")
    new = write("new.csv", "id,text\n7,topic1word0 topic1word2\n")
    program = "from xmtc.cli import main; main()"
    line = run_without(
        beyond_the_light_install(), program, "predict", tmp_path / "model", new, "--explain"
    )
    assert json.loads(line)["labels"][0] == "bread"


def test_the_light_install_names_the_full_one_for_all_else(released):
    program = """
from xmtc.cli import main
for command in ("run", "predict MODEL -", "evaluate MODEL x", "--version"):
    try:
        main([sys.argv[1] if word == "MODEL" else word for word in command.split()])
    except SystemExit as exit:
        print(exit)
import xmtc
try:
    xmtc.Tagger.load(sys.argv[1].replace("xmlcnn", "knn")).evaluate("x")
except xmtc.XmtcError as error:
    print("in Python:", error.args[0].partition(";")[0])
"""
    printed = run_without(beyond_the_light_install(), program, released / "xmlcnn")
    assert printed.count("which the light install leaves out; run pip install .") == 3
    assert "torch is not installed" in printed
    assert "in Python: this needs" in printed


def test_the_light_install_has_the_versions_that_are_tested():
    assert (
        pins("requirements-light.txt").items()
        <= (pins("requirements.txt") | pins("requirements-dev.txt")).items()
    )


def test_the_launcher_and_a_jobs_start_load_no_model_library():
    heavy = ["torch", "sklearn", "numba", "pandas", "wandb"]
    assert run_without(heavy, "import xmtc.runs.launching.hydra_app; print('launcher')")
    assert run_without([*heavy, "hydra"], "import xmtc.runs.job.attempt; print('job')")
    assert run_without(["numpy", "hydra"], "import xmtc.runs.launching.interpreter; print('spare')")


def test_the_commands_help_loads_no_numpy():
    assert "predict" in run_without(["numpy"], "from xmtc.cli import main; main()", "--help")


def test_there_is_no_import_circle():
    """Imports inside functions count, and so do those for type checking."""
    packages = (
        "xmtc",
        "xmtc_baselines",
        "hydra_plugins.xmtc_submitit",
        "hydra_plugins.xmtc_sweeper",
    )
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
