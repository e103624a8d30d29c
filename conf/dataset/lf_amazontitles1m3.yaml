defaults:
  - shared/label_text@_here_

about: Amazon titles by related product (LF-AmazonTitles-1.3M)
published: { train: 2248619, test: 970237, labels: 1305265, filtered: true }
propensity: { a: 0.6, b: 2.6 }
text_fields: [title]
origin: >-
  The raw files are in https://drive.google.com/file/d/12zH4mL2RX8iSvH0VCNnd3QxO4DzuHWnK/view,
  and the converted ones are made from them.
forms:
  archive: # the raw files as they are downloaded
    train: LF-Amazon-1.3M.raw.zip/trn.json.gz
    test: LF-Amazon-1.3M.raw.zip/tst.json.gz
    label_texts: LF-Amazon-1.3M.raw.zip/lbl.json.gz
    downloads:
      - file: LF-Amazon-1.3M.raw.zip
        url: https://drive.usercontent.google.com/download?id=12zH4mL2RX8iSvH0VCNnd3QxO4DzuHWnK&export=download&confirm=t
