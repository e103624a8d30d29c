"""This package writes, checks and caches files, so that none is read half written or damaged."""

from xmtc.files.atomic import (
    NO_ROOM,
    files_in,
    is_litter,
    locked,
    naming_a_full_disk,
    remove,
    staged,
)
from xmtc.files.cache import cached, sha256, user_folder
from xmtc.files.hashes import checksum, fingerprint
from xmtc.files.snapshot import read_whole
from xmtc.files.text import as_cell, plain_value, read_json, without_nul, write_json

__all__ = [
    "NO_ROOM",
    "as_cell",
    "cached",
    "checksum",
    "files_in",
    "fingerprint",
    "is_litter",
    "locked",
    "naming_a_full_disk",
    "plain_value",
    "read_json",
    "read_whole",
    "remove",
    "sha256",
    "staged",
    "user_folder",
    "without_nul",
    "write_json",
]
