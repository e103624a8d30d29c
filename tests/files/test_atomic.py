"""These tests cover writers that are killed, that race, or that run out of room."""

import errno
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from xmtc.files import atomic, read_whole, staged, write_json

KILLED_WRITER = """
import os, sys
from pathlib import Path
from xmtc.files import staged

path, replace = Path(sys.argv[1]), Path.replace
Path.replace = lambda old, new: os._exit(9) if old.suffix == ".part" else replace(old, new)
with staged(path) as draft:
    draft.mkdir()
    (draft / "a").write_text("new")
"""


def kill_a_writer_before_its_last_rename(path):
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, path]).returncode == 9


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_next_write_clears_what_a_killed_writer_left_and_nothing_else(tmp_path, write):
    others = write(".download.7.part", "another program's")
    kill_a_writer_before_its_last_rename(tmp_path / "model")
    assert len(list(tmp_path.glob(".model.*.part"))) == 1
    with staged(tmp_path / "slow.txt") as under_way:
        under_way.write_text("half")
        write_json(tmp_path / "quick.json", 1)
    assert names_in(tmp_path) == [others.name, "quick.json", "slow.txt"]
    assert (tmp_path / "slow.txt").read_text() == "half"


def test_another_machines_draft_of_another_file_stays_for_a_day(tmp_path, monkeypatch):
    kill_a_writer_before_its_last_rename(tmp_path / "model")
    monkeypatch.setattr(atomic, "_HOST", "another")
    atomic.clear_abandoned(tmp_path / "other.json")
    [lock] = tmp_path.glob("*.writing")
    os.utime(lock, (0, 0))
    atomic.clear_abandoned(tmp_path / "other.json")
    assert names_in(tmp_path) == []


def test_writing_works_where_locks_do_not(tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    write_json(tmp_path / "a.json", 1)
    assert names_in(tmp_path) == ["a.json"]


def test_a_folder_survives_a_writer_that_is_killed_between_its_two_renames(write):
    folder = write("place/model/a", "old").parent
    kill_a_writer_before_its_last_rename(folder)
    assert not folder.exists()
    assert read_whole(folder, "a", lambda whole: (whole / "a").read_text()) == "old"
    assert names_in(folder.parent) == ["model"]


def test_writers_of_one_folder_do_not_disturb_each_other(tmp_path):
    def write_folder(number):
        with staged(tmp_path / "model") as draft:
            draft.mkdir()
            for name in "ab":
                (draft / name).write_text(str(number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_folder, range(200)))
    assert names_in(tmp_path) == ["model"]
    assert (tmp_path / "model/a").read_text() == (tmp_path / "model/b").read_text()


@contextmanager
def little_room():
    """Make every write past a file's first 10,000 bytes fail, as it does on a full disk."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(
    "save",
    [
        lambda path, file: file.write(bytes(10**6)),
        lambda path, file: np.savez(file, a=np.zeros(10**5)),
        lambda path, file: torch.save(torch.zeros(10**5), file),
        lambda path, file: save_file({"a": torch.zeros(10**5)}, path),
    ],
    ids=["bytes", "numpy", "torch", "safetensors"],
)
def test_a_full_disk_is_reported_with_the_path_whichever_library_writes(write, save):
    path = write("out/weights", "old")
    with (
        pytest.raises(OSError, match="too large") as error,
        little_room(),
        staged(path) as draft,
        draft.open("wb") as file,
    ):
        save(draft, file)
    assert (error.value.errno, error.value.filename) == (errno.EFBIG, str(path))
    assert (names_in(path.parent), path.read_text()) == (["weights"], "old")
