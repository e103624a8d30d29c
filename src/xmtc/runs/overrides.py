"""This module rewrites a command line as people type it into one that Hydra accepts.

Hydra's grammar refuses many unquoted paths, and its parser needs all the overrides side by side.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from xmtc.data.formats.archives import file_on_disk
from xmtc.data.settings import FILE_KEYS
from xmtc.errors import require

# These keys hold paths, or other free text.
_PATH_KEYS = {
    *("data_dir", "cache_dir", "out", "export", "cooccurrence", "embeddings.path", "encoder.name"),
    *(f"dataset.{key}" for key in ("folder", "id_field", "sheet", "where", *FILE_KEYS)),
}
_NAME_LISTS = {"dataset.text_fields", "dataset.label_fields", "dataset.columns"}
_FILE_KEYS = {f"dataset.{key}" for key in FILE_KEYS}
# The value of these options of Hydra's is a name or a path, which may look like an override.
_TAKE_A_VALUE = {"--config-dir", "-cd", "--config-path", "-cp", "--config-name", "-cn"}
_SWEEP_OPTIONS = {"-m", "--multirun"}
_SHOWING = {"--cfg", "-c", "--info", "-i", "--help", "-h", "--hydra-help"}  # These run no job.


def for_hydra(arguments: Sequence[str]) -> list[str]:
    """Return the overrides, quoted and in their order, followed by the options."""
    overrides: list[str] = []
    options: list[str] = []
    for before, word in pairwise(["", *arguments]):
        is_value = before in _TAKE_A_VALUE or (before[:1] == "-" and not re.search("=|^~", word))
        (options if is_value or word[:1] == "-" else overrides).append(word)
    arguments = quote_overrides([*overrides, *options])
    is_sweep = _SWEEP_OPTIONS.intersection(options) and not _SHOWING.intersection(options)
    return list(map(_as_sweep, arguments)) if is_sweep else arguments


def as_changes(overrides: Sequence[str]) -> dict[str, Any]:
    """Return the value of each KEY=VALUE by its dotted key, to change a saved model's recipe."""
    changes = {}
    for text in quote_overrides(overrides):
        require(_parses(text), f"cannot read {text}; write a setting as KEY=VALUE")
        override = OverridesParser.create().parse_override(text)
        is_one_value = not (override.is_sweep_override() or override.is_delete())
        require(is_one_value, f"cannot read {text}; give one value, or a list as [a,b]")
        changes[override.key_or_group] = override.value()
    return changes


def is_of_the_model(override: str) -> bool:
    """Tell whether an override changes a key of the model's config, which must then have it."""
    return override.startswith("model.")


def quote_overrides(arguments: Sequence[str]) -> list[str]:
    """Quote the values that Hydra would refuse or misread, and leave all else as it is."""
    is_sweep = bool(_SWEEP_OPTIONS.intersection(arguments))
    return [_quote_override(argument, is_sweep) for argument in arguments]


def quoted(value: str) -> str:
    """Return `value` in quotes, escaped so that Hydra reads it as one string."""
    return QuotedString(value, Quote.single).with_quotes()


def _as_sweep(argument: str) -> str:
    """Write one value of a model's setting as a sweep over it alone.

    Hydra applies any other override to the default model before the sweep begins, and that model
    may lack the key.
    """
    if not (is_of_the_model(argument) and _parses(argument)):
        return argument
    key, _, value = argument.partition("=")
    override = OverridesParser.create().parse_override(argument)
    if override.is_sweep_override():
        return argument
    # Hydra's choice() refuses null. A sweep runs a job once, however often it is listed.
    return (
        f"{key}=null,null" if override.value() is None else f"{key}=choice({value or quoted('')})"
    )


def _quote_override(argument: str, is_sweep: bool) -> str:
    match = re.fullmatch(r"(\+{0,2}([\w.]+))=(.+)", argument, re.DOTALL)
    if not match:
        return argument
    prefix, key, value = match.groups()
    if key in _NAME_LISTS and not re.match(r"\[?\s*['\"]", value):
        return f"{prefix}={_list_of(value[1:-1] if value[0] + value[-1] == '[]' else value)}"
    is_bare = not re.match(r"""\[?\s*['"].|.*\$\{""", value, re.DOTALL)
    if key in _FILE_KEYS and re.search(r"(^|,)\[.*\](,|$)", value) and not _exists(Path(value)):
        return f"{prefix}={_quote_choices(value, is_sweep)}" if is_bare else argument
    if key == "dataset.label_separator" and is_bare and not re.fullmatch(r"\w+\(.+\)", value):
        signs = re.sub(r"(?<=[\[,]),(?=[,\]])", "comma", value) if len(value) > 3 else value
        return f"{prefix}={_quote_choices(signs, is_sweep)}"
    is_bare_path = key in _PATH_KEYS and value != "null" and not re.match(r"['\"]|.*\$\{", value)
    if not is_bare_path and (_parses(argument) or (key not in _PATH_KEYS and value[0] in "[{'\"")):
        return argument
    # In a sweep, commas separate values, unless they are in the name of something that exists.
    names_one = not is_sweep or key == "out" or _exists(Path(value).expanduser())
    return f"{prefix}={','.join(map(quoted, [value] if names_one else value.split(',')))}"


def _quote_choices(value: str, is_sweep: bool) -> str:
    """Quote a value that may be a list. In a sweep, commas may separate several such values."""
    choices = re.findall(r"\[[^\]]+\]|[^,]+", value)
    if not is_sweep or ",".join(choices) != value:
        choices = [value]
    is_list = re.compile(r"\[.+\]", re.DOTALL).fullmatch
    return ",".join(_list_of(each[1:-1]) if is_list(each) else quoted(each) for each in choices)


def _list_of(names: str) -> str:
    """Return names that commas separate as a list of strings in Hydra's grammar."""
    return f"[{','.join(quoted(name.strip()) for name in names.split(',') if name.strip())}]"


def _exists(path: Path) -> bool:
    """Tell whether the path exists up to the last of its parts that holds a comma."""
    with_comma = next((part for part in (path, *path.parents) if "," in part.name), path)
    return with_comma.exists() or file_on_disk(with_comma) is not None


def _parses(override: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([override])
    except HydraException:
        return False
    return True
