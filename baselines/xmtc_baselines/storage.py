"""This module saves learned state as one .npz file of plain arrays, and never as a pickle.

A value is a number, an array, a CSR matrix, or a NamedTuple or a list of such values. Its parts are
stored under dotted names, as in `trees_.0.weights.indptr`. A NamedTuple's field that is None is
left out, and a field that a file lacks gets its default, so a class can gain optional fields.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_type_hints

import numpy as np
from scipy.sparse import csr_array

_CSR_PARTS = ("data", "indices", "indptr", "shape")


def save(path: Path, state: Mapping[str, Any]) -> None:
    """Write the named values in `state` to the .npz file at `path`."""
    try:
        np.savez(path, allow_pickle=False, **dict(_flatten(state, "")))
    except OSError as error:
        error.filename = error.filename or str(path)  # A write to a full disk names no file.
        raise


def load(path: Path, types: Mapping[str, Any]) -> dict[str, Any]:
    """Read the state that `save` wrote.

    `types` gives the type of each value that is a NamedTuple or a list of them, by the value's
    name.
    """
    with np.load(path, allow_pickle=False) as arrays:
        return restore(arrays, types)


def restore(arrays: Mapping[str, np.ndarray], types: Mapping[str, Any]) -> dict[str, Any]:
    """Rebuild the state from the arrays of a file that `save` wrote."""
    names = {key.partition(".")[0] for key in arrays}
    return {name: _restore(arrays, name, types.get(name)) for name in names}


def _flatten(state: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each array in `state` with its dotted name, which starts with `prefix`."""
    for name, value in state.items():
        if getattr(value, "format", None) == "csr":
            yield from _flatten({p: getattr(value, p) for p in _CSR_PARTS}, f"{prefix}{name}.")
        elif hasattr(value, "_asdict"):
            fields = {key: part for key, part in value._asdict().items() if part is not None}
            yield from _flatten(fields, f"{prefix}{name}.")
        elif isinstance(value, list):
            parts = {"length": len(value)} | {str(i): part for i, part in enumerate(value)}
            yield from _flatten(parts, f"{prefix}{name}.")
        elif (array := np.asarray(value)).dtype.hasobject:
            raise ValueError(
                f"{prefix}{name} is of the type {type(value).__name__}, and nothing is pickled: "
                "only numbers, strings, arrays, CSR matrices and lists or NamedTuples are saved"
            )
        else:
            yield prefix + name, array


def _restore(arrays: Mapping[str, np.ndarray], key: str, kind: Any) -> Any:
    """Rebuild the value that is stored under `key`. `kind` is its type, or None if not needed."""
    if key in arrays:
        value = arrays[key]
        return value.item() if value.ndim == 0 else value
    if isinstance(kind, UnionType):  # An optional field that is stored has its other type.
        kind = get_args(kind)[0]
    if f"{key}.length" in arrays and not hasattr(kind, "_fields"):
        (part,) = get_args(kind) or (None,)
        return [_restore(arrays, f"{key}.{i}", part) for i in range(arrays[f"{key}.length"])]
    if hasattr(kind, "_fields"):
        types = get_type_hints(kind)
        fields = {
            name: _restore(arrays, f"{key}.{name}", types[name])
            for name in kind._fields
            if name not in kind._field_defaults or _is_stored(arrays, f"{key}.{name}")
        }
        return kind(**fields)
    *parts, shape = (arrays[f"{key}.{part}"] for part in _CSR_PARTS)
    return csr_array(tuple(parts), shape=tuple(shape))


def _is_stored(arrays: Mapping[str, np.ndarray], key: str) -> bool:
    return key in arrays or any(name.startswith(f"{key}.") for name in arrays)
