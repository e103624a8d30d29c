"""Extreme multi-label text classification. These names are the Python API; see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from xmtc.errors import XmtcError

if TYPE_CHECKING:
    from xmtc.api import evaluate, fit, load_corpus
    from xmtc.data.corpus import Corpus
    from xmtc.tagging.tagger import Prediction, Tagger

__all__ = ["Corpus", "Prediction", "Tagger", "XmtcError", "evaluate", "fit", "load_corpus"]

_HOMES = {"Corpus": "data.corpus", "Prediction": "tagger", "Tagger": "tagger"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the commands start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'xmtc' has no attribute {name!r}")
    return getattr(import_module(f"xmtc.{_HOMES.get(name, 'api')}"), name)
