"""CPU methods for extreme multi-label ranking, on SciPy's sparse matrices.

The names exported here are the public interface; the modules behind them are not.
"""

from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.popularity import Popularity
from xmtc_baselines.propensity import inverse_propensity
from xmtc_baselines.ranking import Ranking

__all__ = ["Callback", "Estimator", "Popularity", "Ranking", "Step", "inverse_propensity"]
