"""CPU methods for extreme multi-label ranking, on SciPy's sparse matrices.

The names exported here are the public interface; the modules behind them are not.
"""

from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear.pdsparse import PDSparse
from xmtc_baselines.popularity import Popularity
from xmtc_baselines.propensity import inverse_propensity
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.trees.fastxml import FastXML
from xmtc_baselines.trees.label_tree import LabelTree
from xmtc_baselines.trees.pfastrexml import PfastreXML

__all__ = [
    "NO_LABEL",
    "Callback",
    "Estimator",
    "FastXML",
    "LabelTree",
    "PDSparse",
    "PfastreXML",
    "Popularity",
    "Ranking",
    "Step",
    "inverse_propensity",
]
