defaults:
  - shared/label_text@_here_

about: Amazon titles by related product (LF-AmazonTitles-131K)
published: { train: 294805, test: 134835, labels: 131073, filtered: true }
propensity: { a: 0.6, b: 2.6 }
text_fields: [title]
origin: >-
  The raw files are in https://drive.google.com/file/d/1WuquxCAg8D4lKr-eZXPv4nNw2S2lm7_E/view,
  and the converted ones are made from them.
forms:
  archive: # the raw files as they are downloaded
    train: LF-Amazon-131K.raw.zip/trn.json.gz
    test: LF-Amazon-131K.raw.zip/tst.json.gz
    label_texts: LF-Amazon-131K.raw.zip/lbl.json.gz
    downloads:
      - file: LF-Amazon-131K.raw.zip
        url: https://drive.usercontent.google.com/download?id=1WuquxCAg8D4lKr-eZXPv4nNw2S2lm7_E&export=download&confirm=t
