defaults:
  - override /embeddings@_global_.embeddings: glove

about: Wikipedia articles by tag; similar to Wiki-30K of Liu et al.
terms: Not checked; see the Extreme Classification Repository before passing it on.
variant: Wiki10-31K, whereas Liu et al. use Wiki-30K
published: { train: 14146, test: 6616, labels: 30938 }
train: wiki10_31k_raw_texts_train.txt.bz2
test: wiki10_31k_raw_texts_test.txt.bz2
downloads:
  - file: wiki10_31k_raw_texts_train.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/wiki10_31k_raw_texts_train.txt.bz2
  - file: wiki10_31k_raw_texts_test.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/wiki10_31k_raw_texts_test.txt.bz2
