"""This module asks W&B whether the user is logged in, and never lets it prompt for a key."""

from collections.abc import Iterator
from contextlib import contextmanager

import wandb

from xmtc.errors import InputError, require


def is_logged_in() -> bool:
    """Tell whether W&B finds a key or an identity token. This makes no request to its server."""
    if wandb.run and not (wandb.run.offline or wandb.run.disabled):
        return True  # A notebook has a run of its own, during which `login` does not look.
    settings = wandb.setup().settings
    before = settings.mode, settings.silent
    # `login` looks only in the online mode, and asks for the user's name unless it is silent.
    settings.mode, settings.silent = "online", True
    try:
        return wandb.login(prompt=False, verify=False)
    finally:
        settings.mode, settings.silent = before


@contextmanager
def using_api(purpose: str) -> Iterator[wandb.Api]:
    """Yield W&B's API, and turn any failure into an error that begins "cannot `purpose`"."""
    try:
        require(is_logged_in(), "you are not logged in; run `wandb login` first")
        yield wandb.Api()
    except Exception as error:  # The client's errors have no common base class.
        raise InputError(f"cannot {purpose}: {cause_of(error)}") from error


def cause_of(error: Exception) -> str:
    """Return the message of one of W&B's errors on one line, without its advice to programmers."""
    message = str(error).partition("\nConsider increasing")[0]
    return " ".join(message.split()).rstrip(".") or type(error).__name__
