import gc
import json

from tests.helpers.jobs import compose
from xmtc.data.pydocs import write_corpus

LONG = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
MODULE = f'''
raise SystemExit("never imported")

class Solver:
    """Class {LONG}"""
    def solve(self):
        """Method {LONG}"""
        return len(np.asarray(_private(helper())))

def short():
    """Too short."""

def copy():
    """Method {LONG}"""
'''


def test_documents_and_labels(write, tmp_path):
    write("demo/linalg/basic.py", MODULE)
    write("demo/tests/test_basic.py", MODULE.replace("Class", "Test"))
    write_corpus({"demo": tmp_path / "demo"}, tmp_path / "out")
    lines = "".join(path.read_text() for path in (tmp_path / "out").iterdir()).splitlines()
    modules = ["demo", "demo.linalg", "demo.linalg.basic"]
    assert {record["id"]: record["labels"] for record in map(json.loads, lines)} == {
        "demo.linalg.basic.Solver": modules,
        "demo.linalg.basic.Solver.solve": [*modules, "asarray()", "helper()"],
    }
    assert gc.isenabled()


def test_the_default_dataset_is_extreme_and_needs_no_download():
    corpus = compose().load_corpus()
    assert min(corpus.counts["train"], corpus.counts["labels"]) > 5000
    assert "scipy.linalg" in corpus.label_names
