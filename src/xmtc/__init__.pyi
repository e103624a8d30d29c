from .api import evaluate as evaluate
from .api import fit as fit
from .api import load_corpus as load_corpus
from .data.corpus import Corpus as Corpus
from .errors import XmtcError as XmtcError
from .tagging.tagger import Prediction as Prediction
from .tagging.tagger import Tagger as Tagger
