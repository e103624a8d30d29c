"""These tests run the hub's real client against a stand-in on the loopback interface."""

import hashlib
import json
import re
import shutil
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_api
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, AutoTokenizer
from transformers.utils import hub as transformers_hub

from tests.helpers.encoder import add_modules, write_encoder
from xmtc.encoders.files import Pretrained
from xmtc.errors import InputError

NAME = "someone/encoder"
COMMITS = {"main": "a" * 40, "plain": "b" * 40}


def content(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def allow_only(address, monkeypatch):
    """Fail the test before it looks up any other host or port."""

    def look_up(host, port, *arguments, real=socket.getaddrinfo, **options):
        if (host, port) != address:
            pytest.fail(f"a request was about to go to {host}:{port}")
        return real(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Return the files of each commit. The branch `plain` has only a transformer, in shards."""
    whole = add_modules(write_encoder(tmp_path_factory.mktemp("main")), dense=12)
    plain = write_encoder(tmp_path_factory.mktemp("plain"))
    (plain / "model.safetensors").unlink()
    AutoModel.from_pretrained(whole).save_pretrained(plain, max_shard_size="100KB")
    unread = {"pytorch_model.bin": b"a pickle", "modeling.py": b"code"}
    return {COMMITS["main"]: content(whole) | unread, COMMITS["plain"]: content(plain)}


@pytest.fixture
def hub(files, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            route = rf"(?:/api/models)?/{NAME}/(revision|tree|resolve)/(\w+)/?([^?]*)"
            kind, revision, name = (
                match.groups() if (match := re.match(route, self.path)) else "???"
            )
            commit = COMMITS.get(revision, revision)
            listing = [
                {"type": "file", "path": path, "size": len(data), "oid": path}
                for path, data in files.get(commit, {}).items()
            ]
            if not listing:
                self.answer(404, b"", {"X-Error-Code": "RevisionNotFound"})
            elif kind != "resolve":
                answer = listing if kind == "tree" else {"id": NAME, "sha": commit}
                self.answer(200, json.dumps(answer).encode(), {})
            elif (data := files[commit].get(name)) is None:
                self.answer(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
            else:
                digest = hashlib.sha256(data).hexdigest()
                self.answer(200, data, {"ETag": digest, "X-Repo-Commit": commit})

        do_HEAD = do_GET

        def answer(self, status, body, headers):
            self.send_response(status)
            for key, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(key, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        # These two clients are shared, and keep the address that they were made with.
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(transformers_hub, "_hf_api", None)
        allow_only(server.server_address, monkeypatch)
        yield SimpleNamespace(
            cache=tmp_path / "hub/models--someone--encoder",
            set_offline=lambda value: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", value),
        )
        server.shutdown()


def assert_refused_offline_and_completed_online(hub, name):
    hub.set_offline(True)
    assert Pretrained(name).local_folder is None
    with pytest.raises(InputError, match="run `xmtc fetch` where there is a network"):
        _ = Pretrained(name).folder
    hub.set_offline(False)
    return Pretrained(name).folder


@pytest.mark.parametrize("revision", ["", "@plain", f"@{COMMITS['plain']}"])
def test_a_revision_is_downloaded_without_pickles_and_then_needs_no_network(hub, files, revision):
    folder = Pretrained(NAME + revision).folder
    offered = files[COMMITS["plain" if revision else "main"]]
    assert content(folder) == {k: v for k, v in offered.items() if not k.endswith(("bin", "py"))}
    hub.set_offline(True)
    assert Pretrained(NAME + revision).folder == folder


def test_an_unknown_revision_is_named(hub):
    with pytest.raises(InputError, match=f"cannot get the encoder {NAME}@absent"):
        _ = Pretrained(f"{NAME}@absent").folder


def test_a_cache_that_transformers_filled_is_not_whole(hub):
    for kind in (AutoModel, AutoTokenizer):
        kind.from_pretrained(NAME)
    folder = assert_refused_offline_and_completed_online(hub, NAME)
    assert (folder / "1_Pooling/config.json").is_file()


@pytest.mark.parametrize("revision", COMMITS)
def test_a_cache_that_sentence_transformers_filled_needs_no_network(hub, revision):
    SentenceTransformer(NAME, revision=revision)
    hub.set_offline(True)
    assert Pretrained(f"{NAME}@{revision}").folder.name == COMMITS[revision]


@pytest.mark.parametrize("has_listing", [True, False])
@pytest.mark.parametrize(
    ("name", "lost"),
    [
        (NAME, "2_Dense/model.safetensors"),
        (NAME, "config_sentence_transformers.json"),
        (NAME, "tokenizer.json"),
        (f"{NAME}@plain", "model-00002-*"),
    ],
)
def test_an_interrupted_download_is_not_whole(hub, name, lost, has_listing):
    [path] = Pretrained(name).folder.glob(lost)
    path.unlink()
    if not has_listing:
        shutil.rmtree(hub.cache / "trees")
    assert_refused_offline_and_completed_online(hub, name)
    assert path.is_file()
