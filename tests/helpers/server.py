"""A file server on the loopback interface, which can be told to misbehave."""

import re
import socket
import zlib
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from typing import NamedTuple


class Transfer(NamedTuple):
    """A `Transfer` records a body that was sent: which bytes of the file, and if it was cut."""

    path: str
    start: int
    end: int
    is_cut: bool


@contextmanager
def serving(files, faults=(), *, cut_first=False, validator="ETag", ignores=(), tls=None):
    """Serve `files`, which maps paths to bytes and may change meanwhile, with support for Range.

    The result has the server's `url`, the path of each request in `requests`, a `Transfer` for each
    body in `transfers`, and the `faults` that are still to come.

    Args:
        faults: Each spoils one request. It is an HTTP status, a pair of a status and a Retry-After,
            bytes to send in place of the file, "cut" for half a body, "unmeasured" for half a body
            without a Content-Length, "capped" for half the range that was asked for, "silent" for
            no answer, or None for no fault.
        cut_first: Whether the first transfer of each file is cut.
        validator: The header that names a file's version: "ETag", "Last-Modified" or None.
        ignores: The request headers that the server does not know, such as "Range".
        tls: An `ssl.SSLContext` with which to serve HTTPS.
    """
    state = SimpleNamespace(requests=[], transfers=[], faults=list(faults))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_cut = cut_first and self.path not in state.requests
            state.requests.append(self.path)
            for name in ignores:
                del self.headers[name]
            fault = state.faults.pop(0) if state.faults else "cut" if is_cut else None
            body = fault if isinstance(fault, bytes) else files.get(self.path)
            if fault == "silent":
                self.rfile.read()  # This returns when the client gives up.
            elif isinstance(fault, tuple):
                self.answer(fault[0], {"Retry-After": fault[1], "Content-Length": 0})
            elif body is None or isinstance(fault, int):
                self.send_error(fault or 404)
            else:
                self.send_file(body, fault)

        def do_CONNECT(self):
            state.requests.append(self.path)
            self.send_error(state.faults.pop(0))

        def send_file(self, body, fault):
            digest, size = zlib.crc32(body), len(body)
            version = f'"{digest}"' if validator == "ETag" else formatdate(digest, usegmt=True)
            headers = {validator: version} if validator else {}
            status, start, end = 200, 0, size
            asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
            if asked and self.headers.get("If-Range", version) == version:
                status, start, end = 206, int(asked[1]), int(asked[2] or size - 1) + 1
                if start >= size:
                    self.answer(416, {"Content-Range": f"bytes */{size}", "Content-Length": 0})
                    return
                end = (start + end) // 2 if fault == "capped" else end
                headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
            if fault != "unmeasured":
                headers["Content-Length"] = end - start
            is_cut = fault in ("cut", "unmeasured")
            end = (start + end) // 2 if is_cut else end
            state.transfers.append(Transfer(self.path, start, end, is_cut))
            self.answer(status, headers)
            self.wfile.write(body[start:end])

        def answer(self, status, headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        state.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()


@contextmanager
def refusing():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{port.getsockname()[1]}"
