"""This module loads the models, watches their folders, and runs the server until it is stopped."""

import ctypes
import gc
import logging
import socket
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread

import uvicorn

from xmtc.errors import SettingError, require
from xmtc.methods.base import Method
from xmtc.serving.guards import Rules, is_loopback
from xmtc.serving.project import Load, Project, id_of
from xmtc.serving.routes import create_app
from xmtc.serving.worker import Worker

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 1


def serve(
    folders: Sequence[Path], load: Load, host: str, port: int, rules: Rules, language: str | None
) -> None:
    """Serve each folder's model as a project. No connection is accepted before all are warm."""
    ids = list(map(id_of, folders))
    twice = next((each for each in ids if ids.count(each) > 1), None)
    require(
        twice is None,
        f"two folders are named {twice!r}, but that is a project's id; rename or link one",
    )
    with _bound(host, port) as listener, closing(Worker()) as worker:
        address, port = listener.getsockname()[:2]
        rules = replace(rules, is_local=is_loopback(address))
        if not (rules.is_local or rules.token):
            logger.warning(
                "anyone who reaches this machine can use the server; XMTC_TOKEN sets a token"
            )
        projects = []
        for folder in folders:
            logger.info(f"Loading {folder}")
            projects.append(Project(folder, load, worker, language))
        _release_memory()
        app = create_app(projects, worker, rules)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
        listener.listen(config.backlog)
        logger.info(
            f"Serving {', '.join(ids)} at http://{f'[{host}]' if ':' in host else host}:{port}/"
        )
        with _watching(projects):
            uvicorn.Server(config).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """Take the address at once, so that a mistake in it shows before the models are loaded."""
    require(0 <= port < 2**16, f"the port must be from 0 to 65535, got {port}")
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise SettingError(
            f"cannot listen on {host}, port {port} ({error}); change --host or --port"
        ) from None
    return listener


@contextmanager
def _watching(projects: Sequence[Project]) -> Iterator[None]:
    """Have the projects take up new models for as long as the block lasts."""
    has_ended = Event()

    def watch() -> None:
        replaced: list[weakref.ref[Method]] = []  # Requests may still be using these models.
        while not has_ended.wait(_WATCH_SECONDS):
            for project in projects:
                method = weakref.ref(project.version.tagger.method)
                if project.refresh():
                    replaced.append(method)
            if any(method() is None for method in replaced):
                replaced = [method for method in replaced if method()]
                _release_memory()

    Thread(target=watch, name="watching", daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()


def _release_memory() -> None:
    """Give back what an old model and the loading took, which glibc would partly keep."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
