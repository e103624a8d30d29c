"""This module turns Python's arguments into files and settings, and words messages for Python."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scipy.sparse import issparse

from xmtc.data.settings import FILE_KEYS, Reading, Splitting, VocabularyLimits
from xmtc.errors import XmtcError, naming_the_full_install, require
from xmtc.files import naming_a_full_disk, plain_value
from xmtc.support.progress import messages
from xmtc.support.settings import names_of

PathLike = str | os.PathLike[str]
Data = PathLike | Iterable[PathLike] | Iterable[Mapping[str, Any]]

DATASET_KEYS = ["folder", *FILE_KEYS, *names_of(Reading), *names_of(Splitting)]
_KEYWORDS = "|".join([*DATASET_KEYS, *names_of(VocabularyLimits)])
# Messages name config keys, such as `dataset.format`, and may give a value as a shell takes it.
# This matches each key that is also a keyword of `load_corpus`.
_SETTING = re.compile(
    rf"(?<!\S)(dataset|vocabulary)\.(?P<key>{_KEYWORDS})(?![\w/]|\.\w)"
    r"""(=(?P<value>"[^"]+"|'[^']+'|\[[^\]]+\]|[\w=]+(\.[\w=]+)*))?"""
)


@contextmanager
def in_python(dataset: Mapping[str, Any], verbose: bool) -> Iterator[tuple[dict[str, Any], Path]]:
    """Yield keywords of `load_corpus` as `dataset.*` settings, and a folder for temporary files.

    Within the block, messages are shown if `verbose` is true, and are worded for Python.
    """
    with (
        TemporaryDirectory() as scratch,
        errors_in_python_terms(scratch),
        messages(verbose) as shown,
        naming_the_full_install(),
    ):

        def reword(record: logging.LogRecord) -> bool:
            record.msg, record.args = (
                in_python_terms(record.getMessage().replace(scratch + os.sep, "")),
                (),
            )
            return True

        shown.addFilter(reword)
        paths = as_file_settings(dataset, scratch)
        yield (
            {f"dataset.{key}": v for key, v in {**dataset, **paths}.items()},
            Path(scratch, "kept"),
        )


@contextmanager
def errors_in_python_terms(scratch: str) -> Iterator[None]:
    """Reword errors to name arguments and keywords, in place of temporary files and config keys."""
    try:
        yield
    except XmtcError as error:
        error.args = (in_python_terms(str(error).replace(scratch + os.sep, "")),)
        raise


def in_python_terms(message: str) -> str:
    """Turn each setting in a message, such as dataset.columns=[a,b], into a keyword argument."""

    def as_keyword(setting: re.Match[str]) -> str:
        key, text = setting["key"], setting["value"]
        if text is None:
            return key
        if text.startswith(("'[", '"[')):  # These quotes are for a shell.
            text = text[1:-1]
        if text[0] == "[":
            items = re.findall(r"'([^']+)'|([^,]+)", text[1:-1])
            return f"{key}={[quoted or bare for quoted, bare in items]}"
        if text in ("true", "false"):
            return f"{key}={text.title()}"
        is_literal = text.startswith("'") or text.isdecimal()
        return f"{key}={text if is_literal else repr(text)}"

    return _SETTING.sub(as_keyword, message)


def as_file_settings(keywords: Mapping[str, Any], scratch: str) -> dict[str, str | list[str]]:
    """Return the paths for each keyword that gives data. Records are written to `scratch` first."""
    parts = {**keywords, "label_texts": _as_label_records(keywords.get("label_texts"))}
    given = {key: parts[key] for key in FILE_KEYS if parts.get(key) is not None}
    return {key: _as_files(data, Path(scratch, key)) for key, data in given.items()}


def _as_label_records(texts: Any) -> Any:
    """Return a list of labels' texts as records. Anything else is left to `_as_files`."""
    is_table = hasattr(texts, "columns") or issparse(texts)
    if is_table or isinstance(texts, str) or not isinstance(texts, Iterable):
        return texts
    require(not isinstance(texts, Mapping | Set), "give label_texts as a list, with label 0 first")
    return [text if isinstance(text, Mapping | os.PathLike) else {"title": text} for text in texts]


def _as_files(data: Any, path: Path) -> str | list[str]:
    """Return the path or paths of `data`. Records and DataFrames are first written to `path`."""
    if isinstance(data, str | os.PathLike):
        return str(data)
    require(not issparse(data), f"{path.name} must be a path or records, got a sparse matrix")
    with naming_a_full_disk(path), path.open("w", encoding="ascii") as file:
        if hasattr(data, "to_json"):  # It is a DataFrame.
            data.to_json(file, orient="records", lines=True)
            return str(path)
        require(isinstance(data, Iterable), f"{path.name} must be a path or records, got {data!r}")
        records = iter(data)
        first = list(islice(records, 1))
        if first and isinstance(first[0], str | os.PathLike):
            names = [str(name) for name in chain(first, records)]
            are_paths = all(len(name) < 256 or os.path.lexists(name) for name in names)
            require(
                are_paths, f"{path.name} is a list of texts; give paths, or records with labels"
            )
            return names
        file.writelines(json.dumps(r, default=plain_value) + "\n" for r in chain(first, records))
    return str(path)
