# Despite the files' names, these are not raw texts: stop words are removed, and the other words
# are Porter-stemmed. Their order is kept. GloVe lacks many of the stems.
defaults:
  - override /embeddings@_global_.embeddings: glove

about: EU law by EuroVoc concept (EUR-Lex), as stemmed tokens
terms: Not checked; see the Extreme Classification Repository before passing it on.
variant: the public stemmed tokens without stop words, and not the running text
published: { train: 15449, test: 3865, labels: 3956 }
train: eurlex_raw_texts_train.txt.bz2
test: eurlex_raw_texts_test.txt.bz2
downloads:
  - file: eurlex_raw_texts_train.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/eurlex_raw_texts_train.txt.bz2
  - file: eurlex_raw_texts_test.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/eurlex_raw_texts_test.txt.bz2
