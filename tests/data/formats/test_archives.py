import bz2
import gzip
import lzma

import pytest
from xopen import xopen

from tests.helpers.packing import as_tar, as_zip
from xmtc.data.formats import limits
from xmtc.data.formats.source import Source
from xmtc.errors import InputError

TEXT = "".join(f"label{n}\ttext {n**3}\n" for n in range(3000)).encode()
MEMBERS = {"./set/train.txt": "one", "./set/test.txt": "two"}


def lines(path):
    return [line for _, line in Source(path).lines()]


@pytest.mark.parametrize("pack", [as_zip, as_tar])
def test_a_path_leads_into_an_archive(write, pack):
    archive = write("set.bin", pack(MEMBERS))
    assert lines(archive / "set/train.txt") == ["one"]
    assert lines(archive / "test.txt") == ["two"]
    with pytest.raises(InputError, match=r"holds several files; .*train\.txt, .*test\.txt"):
        lines(archive)
    with pytest.raises(InputError, match=r"has no dev\.txt"):
        lines(archive / "dev.txt")


@pytest.mark.parametrize("pack", [as_zip, as_tar])
def test_an_archive_writes_nothing_whatever_its_names(write, tmp_path, pack):
    archive = write("a/b/set", pack({"../up.txt": "x", f"{tmp_path}/abs.txt": "y", "ok.txt": "z"}))
    assert lines(archive / "ok.txt") == ["z"]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda text: as_zip({"a": text}),
        lambda text: as_tar({"a": text}),
        lambda text: as_tar({"a": text}, "w"),
    ],
)
def test_a_truncated_archive_is_reported(write, pack):
    whole = pack(TEXT)
    with pytest.raises(InputError, match=r"cut: is damaged or cut short .*again"):
        lines(write("cut", whole[: len(whole) // 2]))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compression_is_told_by_content_and_damage_is_reported(write, suffix):
    with xopen(path := write(f"a.{suffix}", ""), "wb", threads=0) as file:
        file.write(TEXT)
    packed, expected = path.read_bytes(), TEXT.decode().splitlines()
    assert lines(write("misnamed.gz", packed)) == expected
    assert lines(write(f"plain.{suffix}", TEXT)) == expected
    assert lines(write("a.zip", as_zip({f"plain.{suffix}": TEXT}))) == expected
    with pytest.raises(InputError, match="is damaged or cut short"):
        lines(write("damaged", packed[:10] + b"\xff" * 40 + packed[50:]))


def test_a_text_may_start_as_bzip2_does(write):
    assert lines(write("a", "BZh9 is a label\n")) == ["BZh9 is a label"]


def test_a_line_past_the_limit_is_refused(write):
    endless = gzip.compress(b"a\tb\n" + b"x" * (limits.LINE_BYTES + 1), compresslevel=1)
    with pytest.raises(InputError, match="line 2: is longer than 64 MiB"):
        lines(write("a", endless))


@pytest.mark.parametrize(
    "packed",
    [gzip.compress(TEXT), as_zip({"a": TEXT}), as_tar({"a": TEXT})],
    ids=["gz", "zip", "tar"],
)
def test_unpacking_past_the_limit_is_refused(write, monkeypatch, packed):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        lines(write("a", packed))
