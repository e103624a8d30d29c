"""Lets overrides hold paths as people type them, which Hydra's grammar refuses unquoted."""

import re
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from xmtc.data.dataset import FILE_KEYS
from xmtc.data.formats.archives import file_on_disk

_PATH_KEYS = {"data_dir", "cache_dir", "out", "dataset.folder", "embeddings.path", "cooccurrence"}
_PATH_KEYS |= {"export", "encoder.name", "dataset.id_field", "dataset.sheet"}  # or other free text
_PATH_KEYS |= {f"dataset.{key}" for key in FILE_KEYS}
_NAME_LISTS = {"dataset.text_fields", "dataset.label_fields"}


def quote_overrides(arguments: list[str]) -> list[str]:
    is_sweep = bool({"-m", "--multirun"}.intersection(arguments))
    return [_quote_override(argument, is_sweep) for argument in arguments]


def quoted(value: str) -> str:
    return QuotedString(value, Quote.single).with_quotes()


def _quote_override(argument: str, is_sweep: bool) -> str:
    match = re.fullmatch(r"(\+{0,2}([\w.]+))=(.+)", argument, re.DOTALL)
    if not match:
        return argument
    prefix, key, value = match.groups()
    if key in _NAME_LISTS and not re.match(r"\[?\s*['\"]", value):
        names = value[1:-1].split(",") if value[0] + value[-1] == "[]" else value.split(",")
        return f"{prefix}=[{','.join(quoted(name.strip()) for name in names if name.strip())}]"
    if key == "dataset.label_separator" and len(value) == 1:
        return f"{prefix}={quoted(value)}"
    is_bare_path = key in _PATH_KEYS and value != "null" and not re.match(r"['\"]|.*\$\{", value)
    if not is_bare_path and (_parses(argument) or (key not in _PATH_KEYS and value[0] in "[{'\"")):
        return argument
    # In a sweep, commas separate values, unless they are in the name of something that exists.
    names_one = not is_sweep or key == "out" or _exists(Path(value).expanduser())
    return f"{prefix}={','.join(map(quoted, [value] if names_one else value.split(',')))}"


def _exists(path: Path) -> bool:
    """The part of the path that holds its last comma does."""
    with_comma = next((part for part in (path, *path.parents) if "," in part.name), path)
    return with_comma.exists() or file_on_disk(with_comma) is not None


def _parses(override: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([override])
    except HydraException:
        return False
    return True
