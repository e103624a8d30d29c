"""This module writes a saved model's folder whole or not at all, and checks it on reading."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from xmtc.errors import InputError
from xmtc.files import files_in, is_litter, read_json, read_whole, sha256, staged, write_json
from xmtc.methods.model_files import ModelFiles
from xmtc.tagging import migrations

FORMAT_VERSION = 1 + len(migrations.STEPS)

Model = TypeVar("Model")


def require_replaceable(folder: Path) -> None:
    """Refuse to write a model over anything but an empty folder or another model."""
    if not folder.exists():
        return
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: is the working folder; name a new folder in it")
    if folder.is_file() or read_whole(folder, "model.json", _has_other_files):
        raise InputError(f"{folder}: holds something other than a model; name a new folder")


@contextmanager
def writing(folder: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """Yield a temporary folder to fill, which replaces `folder` if the block succeeds.

    It first gets a model.json, which holds `manifest` and a checksum of each other file.
    """
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with staged(folder) as draft:
        draft.mkdir()
        yield draft
        digests = {name: sha256(draft / name) for name in files_in(draft) if name != "model.json"}
        manifest = {"format_version": FORMAT_VERSION, **manifest, "sha256": digests}
        write_json(draft / "model.json", manifest, default=_number)


def copy(model: Path, target: Path) -> None:
    """Copy a saved model to `target`, in the format version that it has."""
    require_replaceable(target)
    with writing(target, read_manifest(model)) as draft:
        shutil.copytree(model, draft, dirs_exist_ok=True)


def read(folder: Path, load: Callable[[ModelFiles], Model]) -> Model:
    """Check the model in a folder or in a run's folder, migrate it, and give its files to `load`.

    If the model is replaced meanwhile, the result is that of the old one or the new one.
    """

    def load_checked(folder: Path) -> Model:
        files, version = ModelFiles(folder), read_manifest(folder)["format_version"]
        with reporting_damage(folder):
            for step in migrations.STEPS[version - 1 :]:
                step(files)
        return load(files)

    return read_whole(model_folder(folder), "model.json", load_checked)


def model_folder(folder: Path) -> Path:
    """Return the folder itself, or the model's folder in it if it is that of a run."""
    # A run's model is missing for a moment while it is replaced, but its config.json is not.
    has_config = (folder / "config.json").is_file() and not (folder / "model.json").is_file()
    is_run = has_config or (folder / "model" / "model.json").is_file()
    return folder / "model" if is_run else folder


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn the errors of a model.json that does not describe its model into an `InputError`."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, RuntimeError) as error:
        problem = f"is damaged ({' '.join(str(error).split())[:200]}); copy the model again"
        raise InputError(f"{folder / 'model.json'}: {problem}") from error


def read_manifest(folder: Path) -> dict[str, Any]:
    """Read a saved model's model.json, and check each file that it lists by its checksum."""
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
        file = folder / name
        if not is_litter(file) and (not file.is_file() or sha256(file) != digest):
            raise InputError(f"{file}: is missing or damaged; copy the model again")
    return manifest


def _number(value: Any) -> Any:
    """Convert a NumPy value for JSON. Refuse any other type, since it could not be read back."""
    if not hasattr(value, "tolist"):
        raise InputError(f"a model cannot be saved with the setting {value!r}, which is not JSON")
    return value.tolist()


def _has_other_files(folder: Path) -> bool:
    """Tell whether the folder holds any file or link that is not part of a model."""
    try:
        listed = {"model.json", *read_json(folder / "model.json")["sha256"]}
    except (OSError, ValueError, KeyError, TypeError):
        return not all(map(is_litter, folder.glob("*")))
    has_links = any(path.is_symlink() and path.is_dir() for path in folder.rglob("*"))
    return has_links or not listed.issuperset(files_in(folder))
