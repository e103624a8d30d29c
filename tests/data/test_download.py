import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers.server import refusing, serving
from xmtc.data import download
from xmtc.data.download import Download, Downloader
from xmtc.errors import InputError
from xmtc.support.progress import messages

BODY = b"data " * 50_000
DIGEST = hashlib.sha256(BODY).hexdigest()


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(download.time, "sleep", lambda seconds: None)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


def test_broken_transfers_and_server_errors_are_tried_again(tmp_path):
    with serving({"/a": BODY}, faults=["cut", 503]) as server:
        Downloader().fetch(Download("a.gz", f"{server.url}/a", DIGEST), tmp_path)
    assert (contents(tmp_path), len(server.requests)) == ({"a.gz": BODY}, 3)


@pytest.mark.parametrize("verbose", [True, False])
def test_the_message_and_the_bar_appear_only_when_progress_is_shown(tmp_path, capsys, verbose):
    with serving({"/a": BODY}) as server, messages(verbose):
        Downloader().fetch(Download("a", f"{server.url}/a"), tmp_path)
    out, err = capsys.readouterr()
    assert out == ""
    if verbose:
        assert f"Downloading a from {server.url}/a" in err
        assert "100%" in err
    else:
        assert err == ""


def test_parallel_jobs_download_once(tmp_path):
    with serving({"/a": BODY}) as server, ThreadPoolExecutor(4) as jobs:
        file = Download("a", f"{server.url}/a")
        seen = list(jobs.map(lambda _: Downloader().fetch(file, tmp_path).read_bytes(), range(4)))
    assert (seen, server.requests) == ([BODY] * 4, ["/a"])


@pytest.mark.parametrize(
    ("body", "faults", "n_requests", "message"),
    [
        (BODY, ["cut"] * 3, 3, "Connection broken"),
        (None, [], 1, "404"),
        (b"other", [], 1, "checksum is .*download.verify=false"),
        (b"\n<!DOCTYPE html><title>Quota exceeded</title>", [], 1, "an HTML page"),
        (b"", [], 1, "an empty file"),
    ],
    ids=["cut", "missing", "checksum", "html", "empty"],
)
def test_a_failed_download_says_why_and_leaves_nothing(tmp_path, body, faults, n_requests, message):
    with serving({"/a": body}, faults) as server, pytest.raises(InputError, match=message):
        Downloader(retries=2).fetch(Download("a.zip", f"{server.url}/a", DIGEST), tmp_path)
    assert (contents(tmp_path), len(server.requests)) == ({}, n_requests)


def test_offline_names_the_file_its_address_and_the_folder_without_retrying(tmp_path, monkeypatch):
    monkeypatch.setattr(download.time, "sleep", lambda seconds: pytest.fail("it waited"))
    with refusing() as url, pytest.raises(InputError) as error:
        Downloader().fetch(Download("a.zip", f"{url}/a"), tmp_path)
    assert str(error.value) == (
        f"cannot download a.zip from {url}/a (no connection to the host). "
        f"Put the file in {tmp_path}, or set download.mirror"
    )


def test_a_mirror_replaces_the_host(tmp_path):
    with refusing() as url, serving({"/set/a%20b.zip": b"other"}) as server:
        downloader = Downloader(mirror=server.url + "/", verify=False)
        downloader.fetch(Download("a b.zip", url, DIGEST), tmp_path / "set")
    assert contents(tmp_path / "set") == {"a b.zip": b"other"}
