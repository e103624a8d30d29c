about: Subset 1 of RCV1-v2; features only
terms: None stated. Lewis et al. (2004).
variant: subset 1 of RCV1-v2; Gupta et al. do not say which subset they used
published: { train: 3000, test: 3000, features: 47236, labels: 101 }
forms:
  # These files cannot be downloaded. They are the data of github.com/fcharte/mldr.datasets,
  # converted to the Extreme Classification Repository's format. The label columns of the second
  # half are shifted back by one, and the boundary between training and test is inferred.
  converted:
    train: train.txt.gz
    test: test.txt.gz
  libsvm:
    train: rcv1subset_topics_train_1.svm.bz2
    test: rcv1subset_topics_test_1.svm.bz2
    downloads:
      - file: rcv1subset_topics_train_1.svm.bz2
        url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/rcv1subset_topics_train_1.svm.bz2
      - file: rcv1subset_topics_test_1.svm.bz2
        url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multilabel/rcv1subset_topics_test_1.svm.bz2
