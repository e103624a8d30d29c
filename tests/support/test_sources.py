"""Which source files a piece of code needs, found without importing it."""

import sys

import pytest

from xmtc.support.sources import hash_files, source_files


@pytest.fixture
def files_of(write, tmp_path, monkeypatch):
    def files_of(sources, name="main.Model"):
        for path, source in sources.items():
            write(path, source)
        monkeypatch.syspath_prepend(tmp_path)
        return set(source_files([name]))

    return files_of


@pytest.mark.parametrize(
    "source",
    [
        "import helper",
        "from helper import *",
        "import os, helper as h",
        "class A:\n  def f(self):\n    from helper import g",
        "try:\n  import absent\nexcept ImportError:\n  import helper",
        "if TYPE_CHECKING:\n  import unused\nelse:\n  import helper",
        "match 1:\n  case 1:\n    import helper",
    ],
)
def test_an_import_counts_wherever_it_stands(files_of, source):
    sources = {"main.py": source, "helper.py": "import deeper", "deeper.py": "import main"}
    assert files_of(sources | {"unused.py": ""}) == {"main", "helper", "deeper"}


def test_packages_are_followed_by_relative_imports_and_never_run(files_of):
    sources = {
        "lab/__init__.py": "raise SystemExit",
        "lab/models/net.py": "from .. import losses\nfrom ..... import nothing",  # no __init__.py
        "lab/losses.py": "from .maths import f",
        "lab/maths.py": "def broken(:",
        "lab/plots.py": "",
    }
    found = files_of(sources, "lab.models.net.Net")
    assert found == {"lab", "lab.models.net", "lab.losses", "lab.maths"}
    assert "lab" not in sys.modules


def test_installed_libraries_and_the_standard_library_are_left_out(files_of):
    assert files_of({"main.py": "import json, math, numpy.linalg, google.protobuf"}) == {"main"}


def test_of_a_lazy_package_only_the_names_that_are_imported_count(files_of):
    found = files_of({"main.py": "from xmtc_baselines import LabelTree"})
    assert "xmtc_baselines.trees.beam_search" in found
    assert "xmtc_baselines.trees.fastxml" not in found
    assert "xmtc_baselines.trees.fastxml" in files_of({"main.py": "import xmtc_baselines"})


def test_the_hash_follows_the_content_but_not_the_line_endings(files_of):
    hashes = []
    for source in ("a = 1\n", "a = 1\r\n", "a = 2\n"):
        files_of({"main.py": "import helper", "helper.py": source})
        hashes.append(hash_files(source_files(["main"])))
    assert hashes[0] == hashes[1] != hashes[2]


def test_the_cache_of_a_corpus_is_keyed_on_every_reader():
    found = source_files(["xmtc.data.corpus"])
    readers = found["xmtc.data.formats"].parent.rglob("*.py")
    only_for_vectors = found["xmtc.data.formats"].with_name("word_vectors.py")
    assert set(readers) - set(found.values()) == {only_for_vectors}
    assert "xmtc.data.features.tokens" in found
