"""This module finds out before training whether an estimator could be saved after it."""

import logging
from tempfile import TemporaryDirectory

import numpy as np

from xmtc.errors import SettingError
from xmtc_baselines import Estimator, UsesLabelFeatures

logger = logging.getLogger(__name__)

_DOCUMENTS, _FEATURES, _LABELS = 64, 32, 8


def rehearse(estimator: Estimator) -> None:
    """Fit the estimator on a few random documents, and require the same ranks once it is loaded."""
    random, name = np.random.default_rng(0), type(estimator).__name__
    X, Y = random.random((_DOCUMENTS, _FEATURES)), random.random((_DOCUMENTS, _LABELS)) < 0.4
    known = {"label_features": X[:_LABELS]} if isinstance(estimator, UsesLabelFeatures) else {}
    try:
        estimator.fit(X, Y, (), **known)
        first, second = estimator.rank(X).scores, estimator.rank(X).scores
    except Exception as error:  # It may need more data. Any other fault shows again in training.
        logger.debug(f"{name} cannot be tried on {_DOCUMENTS} random documents: {error}")
        return
    try:
        with TemporaryDirectory(prefix="xmtc-") as folder:
            estimator.save(folder)
            loaded = type(estimator).load(folder).rank(X).scores
        if np.array_equal(first, second) and not np.allclose(loaded, first, 1e-3, 1e-5):
            raise ValueError("its scores change")  # Those of a random scorer may.
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SettingError(
            f"{name} would not rank after it is saved and loaded ({error}). Keep what it learns "
            "as arrays, in attributes whose names end in an underscore, or subclass "
            "xmtc_baselines.SklearnWrapper"
        ) from error
