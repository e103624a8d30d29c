defaults:
  - override /embeddings@_global_.embeddings: glove

about: Amazon products by category; similar to Amazon-12K of Liu et al.
terms: Not checked; see the Extreme Classification Repository before passing it on.
variant: AmazonCat-13K, whereas Liu et al. use Amazon-12K
published: { train: 1186239, test: 306782, labels: 13330 }
train: AmazonCat-13K_raw_texts_train.txt.bz2
test: AmazonCat-13K_raw_texts_test.txt.bz2
downloads:
  - file: AmazonCat-13K_raw_texts_train.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/AmazonCat-13K_raw_texts_train.txt.bz2
  - file: AmazonCat-13K_raw_texts_test.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/AmazonCat-13K_raw_texts_test.txt.bz2
