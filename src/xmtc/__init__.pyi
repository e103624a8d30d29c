from .api import evaluate as evaluate
from .api import fit as fit
from .api import load_corpus as load_corpus
from .data.corpus import Corpus as Corpus
from .errors import XmtcError as XmtcError
from .tagger import Tagger as Tagger
from .tagging.prediction import Prediction as Prediction
