"""This module hashes values, to name things by, and files, to find damage in them."""

import hashlib
import json
from pathlib import Path
from typing import Any

from xxhash import xxh3_64

from xmtc.files.atomic import files_in


def fingerprint(*values: Any) -> str:
    """Return a short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def checksum(path: Path) -> str:
    """Return a checksum of a file or a whole folder. It is quick enough to check on every use."""
    if path.is_dir():
        return fingerprint({name: checksum(path / name) for name in files_in(path)})
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()
