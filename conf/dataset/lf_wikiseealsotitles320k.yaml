defaults:
  - shared/label_text@_here_

about: Wikipedia titles by related article (LF-WikiSeeAlsoTitles-320K)
published: { train: 693082, test: 177515, labels: 312330, filtered: true }
propensity: { a: 0.55, b: 1.5 } # These are the general constants, and not Wikipedia's.
text_fields: [title]
origin: >-
  The raw files are in https://drive.google.com/file/d/1QZD4dFVxDpskCI2kGH9IbzgQR1JSZT-N/view,
  and the converted ones are made from them.
forms:
  archive: # the raw files as they are downloaded
    train: LF-WikiSeeAlso-320K.raw.zip/trn.json.gz
    test: LF-WikiSeeAlso-320K.raw.zip/tst.json.gz
    label_texts: LF-WikiSeeAlso-320K.raw.zip/lbl.json.gz
    downloads:
      - file: LF-WikiSeeAlso-320K.raw.zip
        url: https://drive.usercontent.google.com/download?id=1QZD4dFVxDpskCI2kGH9IbzgQR1JSZT-N&export=download&confirm=t
