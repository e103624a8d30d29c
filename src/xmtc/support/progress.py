"""This module shows the messages that library code logs, and its progress bars.

Both follow the level of the `xmtc` logger: they appear at INFO, and not at WARNING or above.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

_LOGGER = logging.getLogger("xmtc")


def shows_progress() -> bool:
    """Tell whether progress is shown, which it is if the `xmtc` logger lets INFO through."""
    return _LOGGER.isEnabledFor(logging.INFO)


def progress_bar(description: str, total: int | None = None, **options: Any) -> tqdm:
    """Return a tqdm bar on standard error. In a log file it moves only twice a minute."""
    interval = 0.1 if sys.stderr.isatty() else 30
    return tqdm(
        desc=description, total=total, mininterval=interval, disable=not shows_progress(), **options
    )


@contextmanager
def messages(verbose: bool = True) -> Iterator[logging.Handler]:
    """Show progress and warnings within the block, or nothing at all if `verbose` is false.

    Messages go to standard error, unless the `xmtc` logger has a handler already. A level that
    the program has set on that logger holds as well. It yields the handler for standard error.
    """
    level, propagate, handler = _LOGGER.level, _LOGGER.propagate, _StandardError()
    _LOGGER.setLevel((level or logging.INFO) if verbose else logging.ERROR)
    if not _LOGGER.handlers:
        _LOGGER.addHandler(handler)
        _LOGGER.propagate = False  # The root logger's handlers would show each message again.
    try:
        yield handler
    finally:
        _LOGGER.removeHandler(handler)
        _LOGGER.setLevel(level)
        _LOGGER.propagate = propagate


class _StandardError(logging.StreamHandler):
    """This handler writes to standard error, with a prefix such as "warning: " above INFO."""

    def format(self, record: logging.LogRecord) -> str:
        is_plain = record.levelno < logging.WARNING
        return ("" if is_plain else f"{record.levelname.lower()}: ") + record.getMessage()
