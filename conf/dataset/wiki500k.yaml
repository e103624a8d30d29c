# Wiki-500K exists in several splits. The first counts below are those of the Extreme
# Classification Repository. Liu et al. (2017) had 1,646,302 training and 711,542 test documents.
defaults:
  - override /embeddings@_global_.embeddings: glove

about: Wikipedia articles by category
terms: Not checked; see the Extreme Classification Repository before passing it on.
variant: a split of Wiki-500K that differs from that of Liu et al.
published: { train: 1813391, test: 783743, labels: 501070 }
propensity: { a: 0.5, b: 0.4 }
forms:
  pecos:
    train: wiki-500k.tar.gz/X.trn.txt
    test: wiki-500k.tar.gz/X.tst.txt
    train_labels: wiki-500k.tar.gz/Y.trn.npz
    test_labels: wiki-500k.tar.gz/Y.tst.npz
    label_names: wiki-500k.tar.gz/output-items.txt
    format: text
    published: { train: 1779881, test: 769421, labels: 501070 } # from PECOS's table of datasets
    downloads:
      - file: wiki-500k.tar.gz
        url: https://archive.org/download/pecos-dataset/xmc-base/wiki-500k.tar.gz
  repository: # the Extreme Classification Repository's raw JSON Lines, from napkinXC's copy
    train: Wikipedia-500K.raw.zip/trn.raw.json.gz
    test: Wikipedia-500K.raw.zip/tst.raw.json.gz
    downloads:
      - file: Wikipedia-500K.raw.zip
        url: https://drive.usercontent.google.com/download?id=1YStqoa6_5Qxd9FpExTNt-_tcXUhYXUFM&export=download&confirm=t
