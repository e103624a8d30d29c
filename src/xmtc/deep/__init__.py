"""The networks, as LightningModules. A new one subclasses `Network`."""

from xmtc.deep.bowcnn import BowCNN
from xmtc.deep.cnnkim import CNNKim
from xmtc.deep.datamodule import Batch
from xmtc.deep.fasttext import FastText
from xmtc.deep.network import Network, Sizes
from xmtc.deep.transformer import Transformer
from xmtc.deep.xmlcnn import XMLCNN
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.word_vectors import WordVectors

__all__ = [
    "XMLCNN",
    "Batch",
    "BowCNN",
    "CNNKim",
    "FastText",
    "LabelOutput",
    "Network",
    "Sizes",
    "Transformer",
    "WordVectors",
]
