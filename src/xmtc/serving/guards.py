"""This module refuses the requests that the server must not or cannot take, before any work."""

import asyncio
import base64
import json
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PROBLEM = "application/problem+json"
_BODY_SECONDS = 60  # A client that sends more slowly would keep its place in the queue for good.


@dataclass(frozen=True)
class Rules:
    """`Rules` say who may ask the server, and how much.

    Attributes:
        max_body: The most bytes in a request's body.
        max_queue: The most requests for labels that are being received, waiting or answered.
        token: What the routes under /v1 require, if anything.
        origins: The other sites whose pages may call the server.
        is_local: True if the server listens on this machine alone.
    """

    max_body: int
    max_queue: int
    token: str | None = None
    origins: Sequence[str] = ()
    is_local: bool = True


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    """Return an error in the form that Annif gives it."""
    body = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return Response(json.dumps(body), status, headers, PROBLEM)


def is_loopback(host: str) -> bool:
    """Tell whether a name or an address can only mean this machine."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


class Guard:
    """A `Guard` is the middleware that holds requests to the rules."""

    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self._app, self._rules, self._n_queued = app, rules, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            headers = Headers(scope=scope)
            self._check_host(headers)
            if scope["path"].startswith("/v1"):
                self._check_token(headers)
            if scope["method"] == "POST":
                return await self._queued(Request(scope, receive), send)
        except HTTPException as error:
            return await problem(error.status_code, error.detail, error.headers)(
                scope, receive, send
            )
        except ClientDisconnect:
            return None
        return await self._app(scope, receive, send)

    def _check_host(self, headers: Headers) -> None:
        """Refuse another site's page that has pointed its own name at this machine."""
        rules = self._rules
        if not rules.is_local or rules.token or "*" in rules.origins:
            return
        with suppress(ValueError):
            host = urlsplit(f"//{headers.get('host', 'localhost')}").hostname or ""
            if is_loopback(host) or host in (urlsplit(each).hostname for each in rules.origins):
                return
        remedy = "behind a proxy, name the public address with --allow-origin, or require a token"
        raise HTTPException(403, f"the server answers only under the name localhost; {remedy}")

    def _check_token(self, headers: Headers) -> None:
        if not self._rules.token:
            return
        scheme, _, written = headers.get("authorization", "").partition(" ")
        given = written.strip().encode("latin-1")
        if scheme.lower() == "basic":  # Some clients can only put a password into the address.
            with suppress(ValueError):
                given = base64.b64decode(given).partition(b":")[2]
        if not secrets.compare_digest(given, self._rules.token.encode()):
            detail = "the token is missing or wrong; send the header Authorization: Bearer TOKEN"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    async def _queued(self, request: Request, send: Send) -> None:
        """Give a request a place in the queue, read its body, and pass it on."""
        self._check_size(int(request.headers.get("content-length", 0)))
        if self._n_queued >= self._rules.max_queue:
            detail = (
                f"the queue of {self._rules.max_queue:,} requests is full; try again in a moment"
            )
            raise HTTPException(503, detail, {"Retry-After": "1"})
        self._n_queued += 1
        try:
            unread = [{"type": "http.request", "body": await self._body(request)}]

            async def receive() -> Message:
                return unread.pop() if unread else await request.receive()

            await self._app(request.scope, receive, send)
        finally:
            self._n_queued -= 1

    async def _body(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
        except TimeoutError:
            raise HTTPException(
                408, f"the body did not arrive within {_BODY_SECONDS} seconds"
            ) from None
        return bytes(body)

    def _check_size(self, n_bytes: int) -> None:
        if n_bytes > (limit := self._rules.max_body):
            raise HTTPException(
                413, f"the body is larger than {limit:,} bytes; send less text at once"
            )
