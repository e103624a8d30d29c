# The public version is not running text: its words are stemmed, and the repeats of a word are
# grouped together. That matters to a CNN, which reads word order. GloVe also lacks many stems.
defaults:
  - override /embeddings@_global_.embeddings: glove

about: Reuters news by topic (RCV1-v2), as stemmed tokens
terms: Lewis et al. (2004), who distribute the tokens; the news itself needs Reuters' agreement.
variant: the public stemmed tokens, whereas Liu et al. use running text
published: { train: 23149, test: 781265, labels: 103 }
train: rcv1_topics_train.txt.bz2
test: rcv1_topics_test.txt.bz2
downloads:
  - file: rcv1_topics_train.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/rcv1_topics_train.txt.bz2
  - file: rcv1_topics_test.txt.bz2
    url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/rcv1_topics_test.txt.bz2
