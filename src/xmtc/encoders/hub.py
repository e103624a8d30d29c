"""This module gets a model from the Hugging Face hub, or from the hub's cache if it is whole.

Other programs share that cache, and fetch only the files that they read. `transformers`, for one,
leaves out the pooling.
"""

from pathlib import Path

from huggingface_hub import get_cached_repo_tree, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import CachedRepoTreeNotFoundError, HFValidationError

from xmtc.encoders import layout
from xmtc.errors import InputError

_ADVICE = "run `xmtc fetch` where there is a network, or give a folder as encoder.name"


def cached_folder(name: str) -> Path | None:
    """Return the folder of the model `name` or `name@revision`, if all of it is in the cache."""
    repository, revision = _split(name)
    try:
        # Where the cache has the list of the model's files, the client checks that none is absent.
        folder = _snapshot(name, local_files_only=True)
        get_cached_repo_tree(repository, revision=revision)
    except HFValidationError:
        raise InputError(f"{name}: no such folder; check encoder.name") from None
    except CachedRepoTreeNotFoundError:
        return folder if _is_whole_without_listing(name, folder) else None
    except OSError:  # It is not in the cache, or not all of it.
        return None
    return folder


def download(name: str) -> Path:
    """Download whatever the cache lacks of the model, and return its folder."""
    try:
        _snapshot(name, local_files_only=False)
    except Exception as error:  # The hub and its HTTP client raise errors of many kinds.
        cause = str(error).partition("\n")[0]
        problem = f"cannot get the encoder {name} ({cause})"
        raise InputError(f"{problem}; check the name, {_ADVICE}") from error
    if folder := cached_folder(name):  # Without a network, the client makes do with any part.
        return folder
    problem = f"the cache may lack files of the encoder {name}, and the hub cannot be reached"
    raise InputError(f"{problem}; {_ADVICE}")


def _split(name: str) -> tuple[str, str | None]:
    repository, _, revision = name.partition("@")
    return repository, revision or None


def _snapshot(name: str, local_files_only: bool) -> Path:
    repository, revision = _split(name)
    folder = snapshot_download(
        repository,
        revision=revision,
        allow_patterns=list(layout.PATTERNS),
        local_files_only=local_files_only,
    )
    return Path(folder)


def _is_whole_without_listing(name: str, folder: Path) -> bool:
    """Judge a model that was fetched file by file, so that the cache has no list of its files.

    An optional file must be there, or else the cache must have noted that the hub has none.
    """
    repository, revision = _split(name)
    optional, first = [folder / "modules.json"], layout.modules(folder)[0]
    if optional[0].is_file():
        optional.append(folder / "config_sentence_transformers.json")
    if first.kind == "Transformer":
        optional += [first.folder / "tokenizer_config.json", first.folder / "tokenizer.json"]
        if optional[0].is_file():
            optional.append(first.folder / "sentence_bert_config.json")
    return not layout.missing_files(folder) and all(
        try_to_load_from_cache(repository, path.relative_to(folder).as_posix(), revision=revision)
        for path in optional
    )
