defaults:
  - override /embeddings@_global_.embeddings: glove

about: Amazon products by related product
terms: Not checked; see the Extreme Classification Repository before passing it on.
published: { train: 490449, test: 153025, labels: 670091 }
propensity: { a: 0.6, b: 2.6 }
forms:
  pecos:
    train: amazon-670k.tar.gz/X.trn.txt
    test: amazon-670k.tar.gz/X.tst.txt
    train_labels: amazon-670k.tar.gz/Y.trn.npz
    test_labels: amazon-670k.tar.gz/Y.tst.npz
    label_names: amazon-670k.tar.gz/output-items.txt
    format: text
    downloads:
      - file: amazon-670k.tar.gz
        url: https://archive.org/download/pecos-dataset/xmc-base/amazon-670k.tar.gz
  repository: # the Extreme Classification Repository's raw JSON Lines, from napkinXC's copy
    train: Amazon-670K.raw.zip/trn.raw.json.gz
    test: Amazon-670K.raw.zip/tst.raw.json.gz
    downloads:
      - file: Amazon-670K.raw.zip
        url: https://drive.usercontent.google.com/download?id=1WAzs7qfLY8ZoluHbY55WyakhibW27kS2&export=download&confirm=t
