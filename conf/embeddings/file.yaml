# GloVe, word2vec (text or binary) or .vec; it may be compressed or in an archive.
source: file
path: null
