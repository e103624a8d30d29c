"""A stand-in for the W&B server on the loopback interface, which the real client talks to.

It answers the client's GraphQL operations, its file stream and its uploads, and keeps what it is
sent. It knows the operations by name, and does not check them against W&B's schema.
"""

import base64
import hashlib
import json
import re
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple
from urllib.parse import unquote

import pytest

KEY, ENTITY = "k" * 40, "team"
HANG, DROP = "hang", "drop"


class Request(NamedTuple):
    """`kind` is "stream", "upload", "download", "other", or the name of a GraphQL operation.

    `run` is the display name of the run that the request is about, or "".
    """

    kind: str
    run: str


@dataclass
class Run:
    id: str
    project: str
    name: str = ""
    group: str | None = None
    config: dict = field(default_factory=dict)
    exit_code: int | None = None
    files: dict = field(default_factory=dict)
    artifacts: list = field(default_factory=list)
    streams: dict = field(default_factory=dict)  # the lines of each streamed file, by their offsets

    def lines(self, name):
        return [line for _, line in sorted(self.streams.get(name, {}).items())]

    @property
    def history(self):
        return [json.loads(line) for line in self.lines("wandb-history.jsonl")]

    @property
    def summary(self):
        return json.loads(["{}", *self.lines("wandb-summary.json")][-1])


class Refusal(Exception):
    """This carries the HTTP status and the message of an answer."""


class WandbServer:
    """Set `fault` to a function of a `Request` to make the server misbehave.

    The function returns None to have the request served, or else an HTTP status, HANG for no
    answer, or DROP for a closed connection.
    """

    def __init__(self, url):
        self.url, self.key = url, KEY
        self.fault = lambda request: None
        self.upload_bytes_per_second = float("inf")
        self.runs, self.views, self.requests = [], [], []
        self.artifact_files, self._deleted = {}, set()

    @property
    def environment(self):
        """Return the variables that log a process in here."""
        return {"WANDB_BASE_URL": self.url, "WANDB_API_KEY": KEY}

    def delete(self, run):
        self.runs.remove(run)
        self._deleted.add(run.id)

    def run(self, run_id):
        return next((run for run in self.runs if run.id == run_id), None)

    def stream(self, run, sent):
        for name, chunk in sent.get("files", {}).items():
            run.streams.setdefault(name, {}).update(enumerate(chunk["content"], chunk["offset"]))
        if sent.get("complete"):
            run.exit_code = sent.get("exitcode", 0)
        return {"exitcode": None, "limits": {}}

    def graphql(self, operation, variables):
        if (entity := variables.get("entity") or ENTITY) != ENTITY:
            raise Refusal(404, f"entity {entity} not found")
        method = "_" + re.sub(r"(?<=[a-z])(?=[A-Z])", "_", operation).lower()
        return getattr(self, method, lambda variables: {})(variables)

    # Each of the remaining methods answers the GraphQL operation of its name.

    def _viewer(self, _):
        user = {"id": "1", "entity": ENTITY, "username": "user", "teams": {"edges": []}}
        return {"viewer": user}

    _get_default_entity = _viewer

    def _server_features_query(self, _):
        return {"serverInfo": {"features": []}}

    def _upsert_bucket(self, given):
        if (run_id := given["name"]) in self._deleted:
            raise Refusal(409, f"run {run_id} was previously created and deleted; try a new run id")
        if not (run := self.run(run_id)):
            self.runs.append(run := Run(run_id, given["project"]))
        run.name = given.get("displayName") or run.name
        run.group = given.get("groupName") or run.group
        if given.get("config"):
            run.config = {key: item["value"] for key, item in json.loads(given["config"]).items()}
        project = {"id": "1", "name": run.project, "entity": {"id": "1", "name": ENTITY}}
        return {"upsertBucket": {"bucket": _described(run) | {"project": project}}}

    def _run_resume_status(self, given):
        if not (run := self.run(given["name"])):
            return {"model": {"bucket": None}}
        tail = {"historyTail": json.dumps(run.lines("wandb-history.jsonl")[-1:])}
        rest = {"eventsTail": "[]", "wandbConfig": '{"t": {}}', "logLineCount": 0}
        rest["eventsLineCount"] = len(run.lines("wandb-events.jsonl"))
        return {"model": {"bucket": _described(run) | tail | rest}}

    def _create_run_files(self, given):
        files = [{"name": n, "uploadUrl": self._address(given["run"], n)} for n in given["files"]]
        return {"createRunFiles": {"runID": given["run"], "uploadHeaders": [], "files": files}}

    def _artifact_type(self, _):
        return {"project": None}

    def _create_artifact(self, given):
        self.run(given["input"]["runName"]).artifacts.append(given["input"]["artifactTypeName"])
        artifact = {"id": "1", "state": "PENDING", "artifactSequence": {"latestArtifact": None}}
        return {"createArtifact": {"artifact": artifact}}

    def _create_artifact_manifest(self, _):
        file = {"id": "1", "uploadUrl": self._address("artifacts", "manifest"), "uploadHeaders": []}
        manifest = {"artifactManifest": {"id": "1", "file": file}}
        return {"createArtifactManifest": manifest, "updateArtifactManifest": manifest}

    _update_artifact_manifest = _create_artifact_manifest

    def _create_artifact_files(self, given):
        names = [file["name"] for file in given["input"]["artifactFiles"]]
        files = [
            {"uploadUrl": self._address("artifacts", name), "artifact": {"id": "1"}}
            for name in names
        ]
        return {"createArtifactFiles": {"files": _page(files)}}

    def _runs(self, given):
        runs = [_described(run) for run in self.runs if run.project == given["project"]]
        return {"project": {"runCount": len(runs), "runs": _page(runs)} if runs else None}

    def _run(self, given):
        return {"project": {"run": _described(self.run(given["name"]))}}

    def _run_files(self, given):
        run = self.run(given["name"])
        files = [  # Like W&B, this lists a file that was never uploaded with a size of 0.
            {"name": name, "url": self._address(run.id, name), "sizeBytes": len(content)}
            | {"md5": base64.b64encode(hashlib.md5(content).digest()).decode()}
            for name in given["fileNames"]
            for content in [run.files.get(name, b"")]
        ]
        return {"project": {"run": {"fileCount": len(files), "files": _page(files)}}}

    def _upsert_view2(self, given):
        self.views.append(given)
        return {"upsertView": {"view": {"id": "1", "name": given["name"]}, "inserted": True}}

    def _address(self, run_id, name):
        return f"{self.url}/storage/{run_id}/{name}"


def _described(run):
    return {
        "id": run.id,
        "name": run.id,
        "displayName": run.name,
        "state": "finished",
        "config": json.dumps({key: {"value": value} for key, value in run.config.items()}),
        "summaryMetrics": json.dumps(run.summary),
        "historyLineCount": len(run.history),
    }


def _page(nodes):
    edges = [{"node": node, "cursor": str(number)} for number, node in enumerate(nodes)]
    return {"edges": edges, "pageInfo": {"hasNextPage": False}}


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._answer("other", None, lambda: b"", needs_key=False)

    def do_GET(self):
        run, name = self._stored_file()
        self._answer("download", run, lambda: run.files[name], needs_key=False)

    def do_PUT(self):
        run, name = self._stored_file()

        def store():
            files = run.files if run else self.server.wandb.artifact_files
            if (content := self._body(self.server.wandb.upload_bytes_per_second)) is not None:
                files[name] = content
            return b""

        self._answer("upload", run, store, needs_key=False)

    def do_POST(self):
        wandb, body = self.server.wandb, self._body()
        if self.path == "/graphql":
            sent = json.loads(body)
            operation = re.search(r"(?:query|mutation)\s+(\w+)", sent["query"])[1]
            given = sent.get("variables") or {}
            run = wandb.run(given.get("run") or given.get("name"))
            run = run or Run("", "", name=given.get("displayName") or "")
            self._answer(operation, run, lambda: {"data": wandb.graphql(operation, given)})
        elif self.path.endswith("/file_stream"):
            run = wandb.run(self.path.split("/")[-2])
            self._answer("stream", run, lambda: wandb.stream(run, json.loads(body)))
        else:
            self._answer("other", None, dict)

    def _stored_file(self):
        run_id, _, name = unquote(self.path).removeprefix("/storage/").partition("/")
        return self.server.wandb.run(run_id), name

    def _body(self, bytes_per_second=float("inf")):
        """Return the request's body, or None if the client has cut it short."""
        left, chunks = int(self.headers.get("Content-Length", 0)), []
        while left and (chunk := self.rfile.read(min(left, 1 << 16))):
            chunks.append(chunk)
            left -= len(chunk)
            time.sleep(len(chunk) / bytes_per_second)
        return None if left else b"".join(chunks)

    def _answer(self, kind, run, serve, needs_key=True):
        wandb = self.server.wandb
        wandb.requests.append(request := Request(kind, run.name if run else ""))
        if (fault := wandb.fault(request)) == HANG:
            self.server.closing.wait(300)
        if fault in (HANG, DROP):
            return
        login = base64.b64encode(f"api:{wandb.key}".encode()).decode()
        try:
            if fault:
                raise Refusal(fault, "the server is out of order")
            if needs_key and self.headers["Authorization"] != f"Basic {login}":
                raise Refusal(401, "user is not logged in")
            status, answer = 200, serve()
        except Refusal as refusal:
            status, answer = refusal.args[0], {"errors": [{"message": refusal.args[1]}]}
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving_wandb():
    """Yield a `WandbServer`, which serves until the block ends."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.wandb = WandbServer(f"http://127.0.0.1:{server.server_port}")
        server.closing = Event()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.wandb
        finally:
            server.closing.set()
            server.shutdown()


@contextmanager
def logged_in():
    """Yield a `WandbServer` to which this process and its children log, in the automatic mode."""
    from xmtc.runs.tracking.connection import stop_service

    with serving_wandb() as server, pytest.MonkeyPatch.context() as patch:
        stop_service()  # W&B reads its variables again only after this.
        patch.delenv("WANDB_MODE", raising=False)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        try:
            yield server
        finally:
            stop_service()
