"""The networks, as LightningModules. A new one subclasses `Network`."""

from xmtc.deep.cnnkim import CNNKim
from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.deep.xmlcnn import XMLCNN

__all__ = ["XMLCNN", "Batch", "CNNKim", "Network", "Sizes"]
