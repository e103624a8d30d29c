"""CPU methods for extreme multi-label ranking, on SciPy's sparse matrices.

The names exported here are the public interface; the modules behind them are not.
"""

from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.embedding.annexml import AnnexML
from xmtc_baselines.embedding.exmlds1 import ExMLDS1
from xmtc_baselines.embedding.exmlds2 import ExMLDS2
from xmtc_baselines.embedding.exmlds3 import ExMLDS3
from xmtc_baselines.embedding.exmlds4 import ExMLDS4
from xmtc_baselines.embedding.knn import KNN
from xmtc_baselines.embedding.leml import LEML
from xmtc_baselines.embedding.leml_imc import LEMLIMC
from xmtc_baselines.embedding.sleec import SLEEC
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear.pdsparse import PDSparse
from xmtc_baselines.linear.ridge import Ridge
from xmtc_baselines.popularity import Popularity
from xmtc_baselines.propensity import inverse_propensity
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.trees.fastxml import FastXML
from xmtc_baselines.trees.label_tree import LabelTree
from xmtc_baselines.trees.pfastrexml import PfastreXML

__all__ = [
    "KNN",
    "LEML",
    "LEMLIMC",
    "NO_LABEL",
    "SLEEC",
    "AnnexML",
    "Callback",
    "Estimator",
    "ExMLDS1",
    "ExMLDS2",
    "ExMLDS3",
    "ExMLDS4",
    "FastXML",
    "LabelTree",
    "PDSparse",
    "PfastreXML",
    "Popularity",
    "Ranking",
    "Ridge",
    "Step",
    "inverse_propensity",
]
