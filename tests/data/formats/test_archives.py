import bz2
import gzip
import io
import lzma
import random
from functools import partial
from pathlib import Path

import pytest
from scipy.sparse import eye_array
from xopen import xopen

from tests.helpers.packing import as_npz, as_tar, as_zip
from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset
from xmtc.data.formats import limits
from xmtc.data.formats.source import Source
from xmtc.data.settings import CorpusSettings
from xmtc.errors import InputError

TEXT = "".join(f"label{n}\ttext {n**3}\n" for n in range(3000)).encode()
MEMBERS = {"./set/train.txt": "one", "./set/test.txt": "two"}


def lines(path):
    return [line for _, line in Source(path).lines()]


@pytest.fixture
def passes(monkeypatch):
    """Return a function that says how many times over a gzip file has been decompressed."""
    n_bytes = []

    class Counted(io.BytesIO):
        def read(self, size=-1):
            n_bytes.append(len(data := super().read(size)))
            return data

    def counting_xopen(stream, *arguments, **options):
        if stream.peek(2).startswith(b"\x1f\x8b"):
            return gzip.GzipFile(fileobj=Counted(stream.read()))
        return xopen(stream, *arguments, **options)

    monkeypatch.setattr("xopen.xopen", counting_xopen)
    return lambda file: round(sum(n_bytes) / file.stat().st_size)


@pytest.fixture
def pecos(write, tmp_path):
    """Return a dataset in an archive with PECOS's names, whose first member is large and unused."""
    members = {"tfidf/X.trn.npz": random.Random(0).randbytes(4 << 20)}
    files = {"label_names": "output-items.txt"}
    for role, part in [("train", "trn"), ("test", "tst")]:
        members[f"X.{part}.txt"] = "".join(f"word {part} number{n}\n" for n in range(8))
        members[f"Y.{part}.npz"] = as_npz(eye_array(8, format="csr"))
        files |= {role: f"X.{part}.txt", f"{role}_labels": f"Y.{part}.npz"}
    members["output-items.txt"] = "\n".join("abcdefgh")
    write("set.tar.gz", as_tar({f"xmc-base/set/{name}": data for name, data in members.items()}))
    return Dataset("set", tmp_path, {role: f"set.tar.gz/{name}" for role, name in files.items()})


def test_a_datasets_archive_is_unpacked_once_for_all_its_splits(pecos, passes, tmp_path):
    for val_fraction in (0.25, 0.5):
        corpus = load_corpus(pecos, tmp_path / "cache", CorpusSettings(val_fraction=val_fraction))
        assert (len(corpus.merged().train), len(corpus.test)) == (8, 8)
    assert passes(tmp_path / "set.tar.gz") == 1
    assert sum(path.stat().st_size for path in tmp_path.glob("cache/**/*")) < 1 << 20


def test_a_damaged_copy_of_the_members_is_made_again(pecos, tmp_path):
    clean = load_corpus(pecos, tmp_path / "cache")
    [copy] = tmp_path.glob("cache/unpacked/*/set.tar.gz")
    copy.write_bytes(copy.read_bytes().replace(b"a\nb\nc\n", b"x\ny\nz\n"))
    again = load_corpus(pecos, tmp_path / "cache", CorpusSettings(val_fraction=0.5))
    assert again.label_names == clean.label_names
    assert again.label_captions == clean.label_captions


def test_a_missing_member_of_a_datasets_archive_is_reported_for_that_archive(pecos, tmp_path):
    dataset = Dataset("set", tmp_path, {**pecos.files, "test": "set.tar.gz/dev.txt"})
    with pytest.raises(InputError, match=r"has no dev\.txt; .*X\.tst\.txt") as error:
        load_corpus(dataset, tmp_path / "cache")
    assert str(error.value).startswith(f"{tmp_path / 'set.tar.gz'}:")


def test_a_single_member_is_unpacked_once_however_often_it_is_read(pecos, passes, tmp_path):
    source = Source(*pecos.paths["train"])
    side_by_side = list(zip(source.lines(), source.copy().lines(), source.head, strict=True))
    assert side_by_side[7] == ((8, line := "word trn number7"), (8, line), line)
    assert passes(tmp_path / "set.tar.gz") == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_not_taken_for_a_damaged_archive(write, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(OSError, match=r"No space left.*TMPDIR"):
        lines(write("a", as_tar({"a": TEXT})))


@pytest.mark.parametrize("pack", [as_zip, as_tar, partial(as_tar, mode="w")])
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
