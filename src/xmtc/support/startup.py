"""This module shortens the start and the exit of a command's process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
