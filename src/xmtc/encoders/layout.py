"""This module tells from a model folder's JSON files whether it is whole and safe to read.

It imports no model library, so the launcher can refuse an encoder before any job starts.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from xmtc.errors import InputError
from xmtc.files import is_litter, read_json

# The files that decide an encoder's vectors have these names. None of them is a pickle or code.
PATTERNS = (
    *("*.json", "*.safetensors", "*.jinja"),
    *("*.model", "*.spm", "*.codes", "*vocab.txt", "*merges.txt"),
)
LONE_POOLING = "1_Pooling"  # A folder without a modules.json may still give its pooling here.

_WEIGHTS = "model.safetensors"
# These are the modules of sentence-transformers that xmtc reads, each with the files that it needs.
_NEEDED = {
    "Transformer": ("config.json", _WEIGHTS),
    "StaticEmbedding": ("tokenizer.json", _WEIGHTS),
    "Pooling": ("config.json",),
    "WeightedLayerPooling": ("config.json", _WEIGHTS),
    "Dense": ("config.json", _WEIGHTS),
    "LayerNorm": ("config.json", _WEIGHTS),
    "Dropout": (),
    "Normalize": (),
}
# With these keys, a config has other files read in place of the usual ones.
_OTHER_FILES = ("configuration_files", "tokenizer_name_or_path", "transformers_weights")
# sentence-transformers passes whatever is under these keys on to transformers' loader.
_OPTION_GROUPS = ("model_args", "model_kwargs", "config_args", "config_kwargs")
_HARMLESS_OPTIONS = {
    *("add_pooling_layer", "is_causal", "output_hidden_states", "use_cache"),
    *("attn_implementation", "dtype", "torch_dtype", "trust_remote_code"),  # These are overruled.
}
_PICKLE_ADVICE = (
    "xmtc reads no pickled weights, since they can run code. If you trust a model that has only "
    "those, convert it with sentence_transformers.SentenceTransformer(NAME).save(FOLDER), and give "
    "that folder as encoder.name"
)


class Module(NamedTuple):
    """A `Module` is one step of an encoder, such as its pooling: a class's name and a folder."""

    kind: str
    folder: Path


def modules(folder: Path) -> list[Module]:
    """Return the steps of the encoder in `folder`. A plain transformer's folder has just one."""
    path = folder / "modules.json"
    if not path.is_file():
        pooling = [Module("Pooling", lone) for lone in folder.glob(LONE_POOLING)]
        return [Module("Transformer", folder), *pooling]
    try:
        listed = [(str(entry["type"]), Path(entry["path"])) for entry in read_json(path)]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error}); copy the encoder again") from error
    if not listed:
        raise InputError(f"{path}: lists no modules; copy the encoder again")
    return [_module(path, name, place) for name, place in listed]


def files(folder: Path) -> list[Path]:
    """Return the files that decide the encoder's vectors."""
    places = {folder, *(module.folder for module in modules(folder))}
    return sorted({path for place in places for name in PATTERNS for path in _glob(place, name)})


def missing_files(folder: Path) -> list[Path]:
    """Return the configs and weights that the encoder's modules need, but that are absent."""
    needed = (path for module in modules(folder) for path in _needed_files(module))
    return [path for path in needed if not path.is_file()]


def require_readable(folder: Path) -> None:
    """Refuse a folder that is not whole, is no sentence encoder, or cannot be read without code."""
    kind = config(folder / "config_sentence_transformers.json").get("model_type")
    if kind not in (None, "SentenceTransformer"):
        raise InputError(f"{folder}: holds a {kind}, which gives no sentence vectors")
    listed = modules(folder)
    for module in listed:
        _refuse_outside_parts(module)
    if missing := missing_files(folder):
        path = missing[0]
        advice = _PICKLE_ADVICE if path.name == _WEIGHTS else "give the whole of a model's folder"
        raise InputError(f"{path.parent}: holds no {path.name}; {advice}")
    unlisted = {*folder.glob("[0-9]_*/")} - {module.folder for module in listed}
    if unlisted and not (folder / "modules.json").is_file():
        raise InputError(f"{folder}: holds {min(unlisted).name}, but no modules.json that lists it")


def config(path: Path) -> dict[str, Any]:
    """Return the settings in one of an encoder's JSON files. An absent file has none."""
    try:
        return dict(read_json(path)) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error}); copy the encoder again") from error


def _glob(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not is_litter(path))


def _module(listing: Path, name: str, place: Path) -> Module:
    """Return the module that the file `listing` names, without importing anything."""
    package, kind = name.partition(".")[0], name.rpartition(".")[2]
    if package != "sentence_transformers" or kind not in _NEEDED:
        raise InputError(
            f"{listing}: names the module {name}, but xmtc runs only these modules of "
            f"sentence-transformers: {', '.join(_NEEDED)}; choose another encoder"
        )
    if place.anchor or ".." in place.parts:
        raise InputError(f"{listing}: names the folder {place}, which is outside the encoder's")
    return Module(kind, listing.parent / place)


def _needed_files(module: Module) -> Iterator[Path]:
    """Yield the files that a module needs. A transformer's weights may come in shards."""
    index = module.folder / f"{_WEIGHTS}.index.json"
    for name in _NEEDED[module.kind]:
        path = module.folder / name
        is_sharded = name == _WEIGHTS and module.kind == "Transformer" and index.is_file()
        yield from _shards(index) if is_sharded and not path.is_file() else [path]


def _shards(index: Path) -> list[Path]:
    names = sorted(set(map(str, config(index).get("weight_map", {}).values())))
    for name in names:
        if Path(name).name != name or not name.endswith(".safetensors"):
            raise InputError(f"{index}: names {name}, which is no safetensors file beside it")
    return [index.with_name(name) for name in names]


def _refuse_outside_parts(module: Module) -> None:
    """Refuse a module whose configs name code, or files other than those that `files` returns."""
    if (module.folder / "adapter_config.json").exists():
        raise InputError(
            f"{module.folder}: holds an adapter for another model; merge the two with peft, and "
            "give the folder of the result"
        )
    for path in _glob(module.folder, "*config.json"):
        values = config(path)
        if values.get("auto_map"):
            raise InputError(
                f"{path}: has an auto_map, so the encoder needs code of its own, and xmtc runs "
                "none; choose another encoder"
            )
        options = {key for group in _OPTION_GROUPS for key in values.get(group) or ()}
        if refused := (options - _HARMLESS_OPTIONS) | set(filter(values.get, _OTHER_FILES)):
            raise InputError(
                f"{path}: sets {min(refused)}, which could bring in other files or code; choose "
                "another encoder"
            )
        activation = str(values.get("activation_function", "torch.nn."))
        if module.kind == "Dense" and not activation.startswith("torch.nn."):
            raise InputError(f"{path}: names the function {activation}, which is not in torch.nn")
