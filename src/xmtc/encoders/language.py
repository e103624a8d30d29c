"""This module tells whether a corpus needs a multilingual encoder, from a sample of its texts."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from xmtc.data.texts import Texts
from xmtc.errors import how_to_install, require

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 1000, 500
# The identifier often takes terse English for Nigerian Pidgin, and codes for "no language".
_LIKE_ENGLISH = ("en", "pcm", "zxx")
# Titles, jargon and stemmed words look a little like many languages. So another language must beat
# English by this much in log-likelihood, both in all and for each byte of the text.
_MARGIN, _MARGIN_PER_BYTE = 10, 0.3


def foreign_share(texts: Texts) -> float:
    """Return the share of the texts that are clearly in a language other than English."""
    rows = np.random.RandomState(0).permutation(len(texts))[:_SAMPLE_TEXTS]
    sample, identifier = [text[:_SAMPLE_CHARACTERS] for text in texts.take(rows)], _identifier()
    return sum(_is_foreign(text.lower(), identifier) for text in sample) / max(len(sample), 1)


def _is_foreign(text: str, identifier: Any) -> bool:
    scores = dict(identifier.rank(text))
    lead = max(scores.values()) - max(scores[language] for language in _LIKE_ENGLISH)
    return lead > max(_MARGIN, _MARGIN_PER_BYTE * len(text.encode()))


def _identifier() -> Any:
    """Read the language identifier. It takes 100 MiB, so it is not kept."""
    problem = f"choosing an encoder by the language needs an extra: {how_to_install('encoder')}"
    require(find_spec("py3langid"), problem)
    from py3langid import langid  # type: ignore[import-untyped]

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)
