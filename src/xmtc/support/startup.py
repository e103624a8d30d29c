"""This module shortens the start and the exit of a command's process."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NoReturn


@contextmanager
def long_lived() -> Iterator[None]:
    """Hide from the garbage collector all that the block creates, such as imported libraries.

    Those objects live as long as the process does. The collector would scan them many times while
    they are created, and again at exit, which for torch takes seconds.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def exit_without_collecting() -> None:
    """Spare the process its last garbage collections, which scan every object that is left."""
    atexit.register(gc.freeze)


def exit_at_once(code: int) -> NoReturn:
    """End the process without running any exit handler, after flushing what it has printed."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


@contextmanager
def exit_without_unloading() -> Iterator[Callable[[], None]]:
    """If the block succeeds, have the process exit without unloading its libraries.

    Unloading torch takes a third of a second. Threads still end first, and the exit handlers that
    were registered after the block began still run. A file that was left open is not
    flushed, however, so this yields a function that restores the usual exit.
    """
    restore = partial(atexit.unregister, atexit.register(partial(exit_at_once, 0)))
    try:
        yield restore
    except BaseException:
        restore()
        raise
