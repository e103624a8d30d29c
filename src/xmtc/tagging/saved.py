"""The folder of a saved model: written whole or not at all, and checked when it is read."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xmtc.errors import InputError
from xmtc.files import read_json, sha256, staged, write_json

FORMAT_VERSION = 1


def require_replaceable(folder: Path) -> None:
    """A model may take the place of nothing, of an empty folder, or of another model."""
    if not folder.exists():
        return
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: is the working folder; name a new folder in it")
    try:
        own = {"model.json", *read_json(folder / "model.json")["sha256"]}
    except (OSError, ValueError, KeyError, TypeError):
        own = set()
    if folder.is_file() or not own.issuperset(_files(folder)):
        raise InputError(f"{folder}: holds something other than a model; name a new folder")


@contextmanager
def writing(folder: Path, manifest: dict[str, Any], unique: bool = False) -> Iterator[Path]:
    """Yields a folder to fill. `model.json` is added, with a checksum of each file."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with staged(folder, unique) as draft:
        draft.mkdir()
        yield draft
        digests = {name: sha256(draft / name) for name in _files(draft) if name != "model.json"}
        own = {"format_version": FORMAT_VERSION, "sha256": digests}
        write_json(draft / "model.json", manifest | own)


def copy(model: Path, target: Path) -> None:
    require_replaceable(target)
    with writing(target, read_manifest(model), unique=True) as draft:
        shutil.copytree(model, draft, dirs_exist_ok=True)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Also checks that the files it lists are whole."""
    path = folder / "model.json"
    if not path.is_file():
        raise InputError(f"{folder}: holds no model.json; give the model folder of a finished run")
    try:
        manifest = read_json(path)
        is_newer = manifest["format_version"] > FORMAT_VERSION
        digests = {} if is_newer else dict(manifest["sha256"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error}); copy the model again") from error
    if is_newer:
        raise InputError(
            f"{folder}: has format version {manifest['format_version']}, and this xmtc reads up to "
            f"{FORMAT_VERSION}; upgrade xmtc"
        )
    for name, digest in digests.items():
        if not (folder / name).is_file() or sha256(folder / name) != digest:
            raise InputError(f"{folder / name}: is missing or damaged; copy the model again")
    return manifest


def _files(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
