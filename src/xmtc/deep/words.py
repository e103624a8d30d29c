"""This module keeps an import path that users' networks may have. New code uses `xmtc.deep`."""

from xmtc.layers.word_vectors import WordVectors as WordVectors
