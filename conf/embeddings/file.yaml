# The word vectors are read from embeddings.path, a file in the format of GloVe, word2vec (text or
# binary) or fastText (.vec). The file may be compressed or inside an archive.
source: file
path: null
