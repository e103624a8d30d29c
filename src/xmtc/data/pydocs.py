"""This module builds `pydocs`, the default corpus, which needs no download.

Its documents are the docstrings of the scientific packages that are installed with xmtc. A
document's labels are its module, that module's parent packages, and the functions that its code
calls. The packages are parsed, never imported.
"""

import ast
import builtins
import gc
import json
import logging
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from xmtc.files import cached, fingerprint
from xmtc.support.sources import source_fingerprint

logger = logging.getLogger(__name__)

# This maps each package's import name to the name of its distribution.
PACKAGES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "torchmetrics": "torchmetrics",
    "pytorch_lightning": "pytorch-lightning",
}
_MIN_WORDS = 15
_TEST_ONE_IN = 5


def build(cache_dir: Path) -> Path:
    """Return the folder that holds `train.jsonl` and `test.jsonl`, and write it on first use.

    The cache has a separate folder for each combination of the packages' versions.
    """
    key = fingerprint([version(name) for name in PACKAGES.values()], source_fingerprint(__name__))

    def write(folder: Path) -> None:
        logger.info("Collecting the docstrings for pydocs; later runs read them from the cache")
        write_corpus({name: _package_folder(name) for name in PACKAGES}, folder)

    return cached(cache_dir / "pydocs" / key, write)


def write_corpus(packages: Mapping[str, Path], folder: Path) -> None:
    """Create `folder`, and write the docstrings of `packages` to its training and test files.

    `packages` maps import names to source folders. A repeated text is kept only once. A hash of the
    definition's dotted name decides whether a document goes to the test set.
    """
    folder.mkdir()
    seen = set()
    with (
        (folder / "train.jsonl").open("w") as train,
        (folder / "test.jsonl").open("w") as test,
        _garbage_collector_paused(),
    ):
        for package, root in packages.items():
            for record in _records(package, root):
                if record["text"] not in seen:
                    seen.add(record["text"])
                    is_test = zlib.crc32(record["id"].encode()) % _TEST_ONE_IN == 0
                    file = test if is_test else train
                    file.write(json.dumps(record) + "\n")


@contextmanager
def _garbage_collector_paused() -> Iterator[None]:
    """Pause Python's cyclic garbage collector within the block.

    Parsing creates millions of syntax nodes, which makes the collector scan every object of the
    process again and again. With torch loaded, that nearly doubles the time. Syntax trees
    have no reference cycles, so they are freed without the collector.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _package_folder(name: str) -> Path:
    return Path(str(distribution(PACKAGES[name]).locate_file(name)))


def _records(package: str, root: Path) -> Iterator[dict[str, Any]]:
    """Yield the id, text and labels of each docstring in the package that is long enough."""
    for path in sorted(root.rglob("*.py")):
        *folders, stem = path.relative_to(root).with_suffix("").parts
        if any(name in ("tests", "testing") for name in folders):
            continue
        if package == "torch" and any(name.startswith("_") for name in folders):
            continue  # The docstrings of its compilers would outnumber all the others.
        parts = [package, *folders, *([] if stem == "__init__" else [stem])]
        modules = [".".join(parts[: n + 1]) for n in range(len(parts))]
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(path.read_bytes())
        except SyntaxError:  # The file is written for a newer Python.
            continue
        for name, node in _definitions(tree, modules[-1]):
            text = ast.get_docstring(node) or ""
            if len(text.split()) >= _MIN_WORDS:
                yield {"id": name, "text": text, "labels": modules + _calls(node)}


def _definitions(parent: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield the dotted name and the node of each function, class and method in `parent`."""
    for node in parent.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield f"{prefix}.{node.name}", node
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node, f"{prefix}.{node.name}")


def _calls(definition: ast.AST) -> list[str]:
    """Return the labels, such as "asarray()", of the functions that a definition calls.

    Private names and built-ins are left out. A class gets no such labels, because its methods are
    separate documents.
    """
    if isinstance(definition, ast.ClassDef):
        return []
    callees = (node.func for node in ast.walk(definition) if isinstance(node, ast.Call))
    names = {getattr(callee, "attr", None) or getattr(callee, "id", "_") for callee in callees}
    return sorted(f"{n}()" for n in names if not n.startswith("_") and not hasattr(builtins, n))
