"""This module finds the source files that a piece of code can import, and hashes them.

Caches and runs are keyed on such hashes, so a change to the code invalidates them. The files are
parsed and never imported. Imports inside functions count. Those under `if TYPE_CHECKING:` do not,
nor do imports of the standard library and of installed libraries.
"""

import ast
import hashlib
import sys
import sysconfig
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from xmtc.files import fingerprint

OUR_PACKAGES = ("xmtc", "xmtc_baselines")


class _Module(NamedTuple):
    """A `_Module` says where a module's source is on disk."""

    file: Path | None  # A namespace package has none.
    folders: list[str]  # A package's submodules lie in these.


@cache
def source_fingerprint(name: str) -> str:
    """Hash a module that is already running, along with all the code that it imports."""
    return hash_files(source_files([name]))


def hash_files(files: Mapping[str, Path]) -> str:
    """Hash files by their module's name and their content, but not by where they lie."""
    return fingerprint({name: hash_file(path) for name, path in files.items()})


def hash_file(path: Path) -> str:
    """Hash a source file. A checkout with Windows line endings gets the same hash."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def source_files(names: Collection[str], without: Collection[str] = ()) -> dict[str, Path]:
    """Return the files, by module name, that the dotted `names` need.

    Args:
        names: Modules, or things in them such as classes. Their packages are followed even if
            they are installed as libraries.
        without: Modules to leave out, along with what only they import.
    """
    packages = {*OUR_PACKAGES, *(name.partition(".")[0] for name in names)}
    modules: dict[str, _Module | None] = dict.fromkeys(without)
    stubs: dict[str, list[str]] = {}
    waiting, seen = list(names), set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        parts, parent = name.split("."), None
        for depth in range(1, len(parts) + 1):
            module_name = ".".join(parts[:depth])
            if module_name not in modules:
                found = modules[module_name] = _find(parts[depth - 1], parent, packages)
                waiting += _imports(module_name, found, ".py") if found else []
            if not (parent := modules[module_name]):
                break
            # A lazy package lists its exports in a stub. Only those that are asked for count.
            if module_name not in stubs:
                stubs[module_name] = _imports(module_name, parent, ".pyi") if parent.folders else []
            exports = stubs[module_name]
            is_whole = parts[depth:] in ([], ["*"])
            waiting += [e for e in exports if is_whole or e.endswith(f".{parts[depth]}")]
    return {name: module.file for name, module in modules.items() if module and module.file}


def is_users_file(path: Path) -> bool:
    """Tell whether an absolute path is a file that is neither ours nor a library's."""
    ours = (Path(folder) for name in OUR_PACKAGES for folder in sys.modules[name].__path__)
    is_ours = any(path.is_relative_to(folder) for folder in ours)
    return not is_ours and path.is_file() and not _is_in_library(path.parent)


def _find(name: str, parent: _Module | None, packages: Collection[str]) -> _Module | None:
    """Locate a top-level module, or a submodule of `parent`, without running any code."""
    try:
        spec = PathFinder.find_spec(name, parent.folders) if parent else find_spec(name)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    file = Path(spec.origin) if spec.origin and Path(spec.origin).is_file() else None
    folders = list(spec.submodule_search_locations or ())
    if parent or name in packages:
        return _Module(file, folders)
    if file and _is_in_library(file.parent):
        return None
    # A namespace package may span the user's folders and installed ones.
    return _Module(file, [folder for folder in folders if not _is_in_library(Path(folder))])


@cache
def _is_in_library(folder: Path) -> bool:
    """Tell whether a folder is in the standard library, or among installed distributions."""
    return folder.is_relative_to(sysconfig.get_path("stdlib")) or any(
        map(_holds_distributions, (folder, *folder.parents))
    )


@cache
def _holds_distributions(folder: Path) -> bool:
    """Tell whether packages are installed into this folder, as they are into site-packages."""
    return folder.name in ("site-packages", "dist-packages") or (
        str(folder) in sys.path and any(folder.glob("*.dist-info"))
    )


def _imports(name: str, module: _Module, suffix: str) -> list[str]:
    """Return the full dotted names that a module's source, or the stub beside it, imports."""
    if not module.file or module.file.suffix != ".py":
        return []
    path = module.file.with_suffix(suffix)
    package = name if module.folders else name.rpartition(".")[0]
    return _parse(path.read_bytes(), package) if path.is_file() else []


@lru_cache(maxsize=1024)
def _parse(source: bytes, package: str) -> list[str]:
    """Return the dotted names that `source` imports. Relative imports start from `package`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_imported_names(ast.parse(source).body, package))
    except (SyntaxError, ValueError):  # Importing the file will say what is wrong with it.
        return []


def _imported_names(statements: Iterable[ast.AST], package: str) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.level <= len(package.split(".") if package else ()):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.If) and _is_type_checking(node.test):
            yield from _imported_names(node.orelse, package)
        else:
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _imported_names(getattr(node, block, ()), package)


def _is_type_checking(test: ast.expr) -> bool:
    return "TYPE_CHECKING" in (getattr(test, "id", None), getattr(test, "attr", None))
