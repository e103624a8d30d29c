from .ranking import NDCG as NDCG
from .ranking import PSNDCG as PSNDCG
from .ranking import Coverage as Coverage
from .ranking import Precision as Precision
from .ranking import PSPrecision as PSPrecision
from .ranking import Recall as Recall
from .ranking import to_target as to_target
