import errno
import hashlib
import io
import os
import random
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path
from shutil import which
from types import SimpleNamespace

import pytest

from tests.helpers.server import refusing, serving
from xmtc.data import download
from xmtc.data.download import Download, Downloader
from xmtc.errors import InputError, SettingError
from xmtc.support.progress import messages

BODY, OTHER = (random.Random(seed).randbytes(256_000) for seed in (0, 1))
HALF = len(BODY) // 2
DIGEST, OTHER_DIGEST = (hashlib.sha256(body).hexdigest() for body in (BODY, OTHER))
PAGE = b"\n<!DOCTYPE html><title>Quota exceeded</title>"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """Return the list of the downloader's waits, which pass on a clock of their own."""
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=lambda: 1 + sum(waits))
    monkeypatch.setattr(download, "time", clock)
    return waits


@pytest.fixture
def fetch(tmp_path):
    """Return a function that downloads the file "a" and returns it, as one job would."""

    def fetch(url, digest=None, **settings):
        body = Downloader(**settings).fetch(Download("a", url, digest), tmp_path).read_bytes()
        assert names(tmp_path) == ["a"]
        return body

    return fetch


@pytest.fixture
def fail(fetch, tmp_path):
    """Return a function that returns the error of a download."""

    def fail(*arguments, **settings):
        with pytest.raises(InputError) as error:
            fetch(*arguments, **settings)
        assert "a" not in names(tmp_path)
        return str(error.value)

    return fail


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".lock")


def starts(server):
    return [transfer.start for transfer in server.transfers]


@pytest.mark.parametrize("verbose", [True, False])
def test_the_message_and_the_bar_appear_only_when_progress_is_shown(fetch, capsys, verbose):
    with serving({"/a": BODY}) as server, messages(verbose):
        fetch(f"{server.url}/a")
    out, err = capsys.readouterr()
    assert out == ""
    if verbose:
        assert f"Downloading a from {server.url}/a" in err
        assert "100%" in err
    else:
        assert err == ""


def test_parallel_jobs_download_once(fetch):
    with serving({"/a": BODY}) as server, ThreadPoolExecutor(4) as jobs:
        seen = list(jobs.map(fetch, [f"{server.url}/a"] * 4))
    assert (seen, server.requests) == ([BODY] * 4, ["/a"])


# Resuming


@pytest.mark.parametrize(
    ("validator", "digest"), [("ETag", None), ("Last-Modified", None), (None, DIGEST)]
)
def test_a_cut_transfer_resumes(fetch, validator, digest):
    with serving({"/a": BODY}, ["cut", 503], validator=validator) as server:
        assert fetch(f"{server.url}/a", digest) == BODY
    assert starts(server) == [0, HALF]


@pytest.mark.parametrize("server_kind", [{"ignores": ["Range"]}, {"validator": None}])
def test_a_transfer_that_cannot_resume_safely_starts_again(fetch, server_kind):
    with serving({"/a": BODY}, ["cut"], **server_kind) as server:
        assert fetch(f"{server.url}/a") == BODY
    assert starts(server) == [0, 0]


def test_a_later_job_resumes_what_an_earlier_one_gave_up(fetch, fail, tmp_path):
    with serving({"/a": BODY}, ["cut", PAGE]) as server:
        assert "cut short). Run the command again to resume" in fail(f"{server.url}/a", retries=0)
        assert "HTML page" in fail(f"{server.url}/a")
        assert names(tmp_path) == ["a.partial"]
        assert fetch(f"{server.url}/a") == BODY
    assert starts(server)[-1] == HALF


@pytest.mark.parametrize("victim", ["tqdm.tqdm.update", "hashlib.file_digest"])
def test_a_later_job_resumes_what_an_interrupted_one_left(fetch, monkeypatch, victim):
    def interrupt(*_):
        raise KeyboardInterrupt

    with serving({"/a": BODY[:2000]}) as server:
        url, digest = f"{server.url}/a", hashlib.sha256(BODY[:2000]).hexdigest()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(victim, interrupt)
            fetch(url, digest)
        assert fetch(url, digest) == BODY[:2000]
    assert starts(server) == [0, 1999 if "digest" in victim else 1024]


@pytest.mark.parametrize("ignores", [[], ["If-Range"]])
@pytest.mark.parametrize("new", [OTHER, OTHER * 2, OTHER[:99]], ids=["same", "longer", "shorter"])
def test_a_file_that_has_changed_is_not_joined_to_the_old_one(fetch, fail, ignores, new):
    with serving(files := {"/a": BODY}, ["cut"], ignores=ignores) as server:
        fail(f"{server.url}/a", retries=0)
        files["/a"] = new
        assert fetch(f"{server.url}/a", retries=0) == new


def test_resumed_bytes_that_prove_wrong_are_fetched_again(fetch, fail):
    with serving(files := {"/a": OTHER}, ["cut"], validator=None) as server:
        fail(f"{server.url}/a", DIGEST, retries=0)
        files["/a"] = BODY
        assert fetch(f"{server.url}/a", DIGEST) == BODY
    assert starts(server) == [0, HALF, 0]


@pytest.mark.parametrize("faults", [["unmeasured"], ["cut", "unmeasured"], ["cut", "capped"]])
def test_a_short_body_without_an_error_is_noticed(fetch, faults):
    with serving({"/a": BODY}, faults) as server:
        assert fetch(f"{server.url}/a") == BODY
    assert starts(server)[-1] >= HALF


# Patience


def test_progress_renews_the_patience(fetch, waits):
    with serving({"/a": BODY}, ["cut", 503] * 8) as server:
        assert fetch(f"{server.url}/a", retries=2) == BODY
    assert waits == [4] * 8


def test_the_same_bytes_again_are_no_progress(fail):
    with serving({"/a": BODY}, ["cut"] * 9, ignores=["Range"]) as server:
        assert "the transfer was cut short" in fail(f"{server.url}/a", retries=2)
    assert len(server.requests) == 3


def test_the_waits_double(fetch, waits):
    with serving({"/a": BODY}, [500, 502, 408, 429, 504]) as server:
        assert fetch(f"{server.url}/a") == BODY
    assert waits == [2, 4, 8, 16, 32]


def test_retry_after_is_heeded(fetch, waits):
    date = formatdate(time.time() + 500, usegmt=True)
    with serving({"/a": BODY}, [(429, 90), (503, date), (503, "soon")]) as server:
        assert fetch(f"{server.url}/a") == BODY
    assert waits == [90, pytest.approx(500, abs=100), 8]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (socket.gaierror(socket.EAI_AGAIN, "Try again"), "DNS did not find the host: Try again"),
        (ConnectionRefusedError(), "the connection was refused"),
        (TimeoutError(), "the connection timed out"),
        (OSError(errno.ENETUNREACH, "Network is unreachable"), "Network is unreachable"),
    ],
)
def test_a_failure_to_connect_is_named_and_tried_again(fetch, fail, monkeypatch, error, cause):
    errors, look_up = [error] * 3, socket.getaddrinfo

    def unreliable(*arguments):
        if errors:
            raise errors.pop()
        return look_up(*arguments)

    with serving({"/a": BODY}) as server:
        monkeypatch.setattr(socket, "getaddrinfo", unreliable)
        assert f"({cause})" in fail(f"{server.url}/a", retries=0)
        assert fetch(f"{server.url}/a") == BODY


def test_a_server_that_falls_silent_is_tried_again(fetch, fail, monkeypatch):
    with serving({"/a": BODY}, ["silent"] * 2) as server:
        monkeypatch.setattr("xmtc.data.transfer._READ_SECONDS", 0.2)
        assert "timed out" in fail(f"{server.url}/a", retries=0)
        assert fetch(f"{server.url}/a", retries=50) == BODY


def test_without_a_network_only_the_first_job_waits(fail, waits, tmp_path):
    with refusing() as url:
        errors = {fail([f"{url}/a", f"{url}/b"]) for _ in range(4)}
        assert waits == [0.5, 1, 2, 4, 8]
        for path in tmp_path.glob("a.partial/*"):
            os.utime(path, (0, time.time() - 3600))
        fail(f"{url}/a")
        assert waits == [0.5, 1, 2, 4, 8] * 2
    assert errors == {
        f"cannot download a from {url}/a (the connection was refused) or from {url}/b "
        f"(the connection was refused). Put the file in {tmp_path}, or set download.mirror"
    }


def test_a_host_that_is_back_gets_the_whole_patience(fetch, fail, monkeypatch):
    def offline(*_):
        raise socket.gaierror

    with serving({"/a": BODY}, [503, "cut"]) as server:
        with monkeypatch.context() as patch:
            patch.setattr(socket, "getaddrinfo", offline)
            fail(f"{server.url}/a")
        assert fetch(f"{server.url}/a") == BODY


# Final failures


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (404, "the server answered 404 Not Found"),
        (403, "the server answered 403 Forbidden"),
        ((429, 7200), "429 Too Many Requests, and asks to wait 120 minutes"),
        (b"other", f"not {DIGEST}; set download.verify=false"),
        (PAGE, "an HTML page"),
        (b"", "an empty file"),
    ],
)
def test_a_final_failure_says_why_and_leaves_nothing(fail, tmp_path, fault, cause):
    with serving({"/a": BODY}, [fault]) as server:
        assert cause in fail(f"{server.url}/a", DIGEST)
    assert (names(tmp_path), len(server.requests)) == ([], 1)


def test_an_address_that_is_no_url_is_not_tried_again(fail, waits):
    assert "No scheme supplied" in fail("files/a")
    assert waits == []


@pytest.mark.skipif(not which("openssl"), reason="needs openssl to make a certificate")
def test_a_refused_certificate_is_named_with_a_remedy_that_works(
    fetch, fail, waits, monkeypatch, tmp_path_factory
):
    key, certificate = (tmp_path_factory.mktemp("tls") / name for name in ("key", "certificate"))
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    command += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with serving({"/a": BODY}, ["cut"], tls=context) as server:
        error = fail(f"{server.url}/a")
        assert "its certificate was refused: self" in error
        assert "REQUESTS_CA_BUNDLE" in error
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert fetch(f"{server.url}/a") == BODY
    assert (waits, starts(server)) == ([], [0, HALF])


def test_a_proxy_that_fails_is_named(fail, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with refusing() as dead, serving({}, [502, 407]) as proxy:
        url = dead.replace("http", "https")
        monkeypatch.setenv("https_proxy", dead)
        assert "the proxy failed: the connection was refused" in fail(url, retries=0)
        monkeypatch.setenv("https_proxy", proxy.url)
        assert "407 Proxy Authentication Required; check HTTPS_PROXY" in fail(url)
    assert len(proxy.requests) == 2


def test_a_full_disk_is_named_and_costs_no_bytes(fetch, fail, monkeypatch, tmp_path):
    class SmallDisk(io.FileIO):
        def write(self, data):
            if self.tell():
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    def open_file(path, mode="r", *rest, original=Path.open, **options):
        is_download = mode in ("ab", "wb")
        return SmallDisk(path, mode) if is_download else original(path, mode, *rest, **options)

    with serving({"/a": BODY}) as server:
        urls = [f"{server.url}/a", f"{server.url}/b"]
        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", open_file)
            assert f"to {tmp_path} (No space left on device). Make room" in fail(urls)
        assert fetch(urls) == BODY
    assert (server.requests, starts(server)) == (["/a", "/a"], [0, 1024])


# Several addresses


def test_the_next_address_is_tried_before_any_wait(fetch, waits):
    with refusing() as dead, serving({"/b": OTHER, "/c": OTHER}) as server:
        own = {"url": f"{server.url}/c", "sha256": OTHER_DIGEST}
        assert fetch([dead, f"{server.url}/a", f"{server.url}/b", own], DIGEST) == OTHER
    assert (waits, server.requests) == ([], ["/a", "/b", "/c"])


def test_the_bytes_of_two_addresses_are_never_joined(fetch):
    with serving({"/a": BODY, "/b": OTHER}, ["cut", 404], ignores=["If-Range"]) as server:
        assert fetch([f"{server.url}/a", f"{server.url}/b"]) == OTHER
    assert (server.requests, starts(server)) == (["/a", "/a", "/b"], [0, 0])


def test_a_mirror_replaces_the_host(tmp_path):
    with refusing() as url, serving({"/set/a%20b.zip": b"other"}) as server:
        downloader = Downloader(mirror=server.url + "/", verify=False)
        path = downloader.fetch(Download("a b.zip", url, DIGEST), tmp_path / "set")
    assert path.read_bytes() == b"other"


def test_mirrors_are_tried_in_turn_and_may_have_any_copy(fetch, fail, tmp_path):
    with serving({"/a": BODY}) as host, serving({f"/2/{tmp_path.name}/a": OTHER}) as server:
        urls = [f"{host.url}/a", {"url": f"{host.url}/b", "sha256": OTHER_DIGEST}]
        assert "404" in fail(urls, DIGEST, mirror=[f"{server.url}/1"])
        assert fetch(urls, DIGEST, mirror=[f"{server.url}/1", f"{server.url}/2"]) == OTHER
    assert host.requests == []


@pytest.mark.parametrize("url", [None, [], 7, [{"sha256": DIGEST}], [{"url": "a", "md5": "b"}]])
def test_a_url_of_another_shape_is_refused(url):
    with pytest.raises(SettingError, match="the url of a must be an address, or a list"):
        Download("a", url)


@pytest.mark.parametrize(("key", "value"), [("mirror", [7]), ("retries", -1), ("retries", "abc")])
def test_an_invalid_setting_is_refused(key, value):
    with pytest.raises(SettingError, match=f"download.{key} must be"):
        Downloader(**{key: value})
