defaults:
  - shared/label_text@_here_

about: Wikipedia articles by named category (LF-Wikipedia-500K)
published: { train: 1813391, test: 783743, labels: 501070 }
propensity: { a: 0.5, b: 0.4 }
text_fields: [title, content]
origin: >-
  The raw files are in https://drive.google.com/drive/folders/12HiiGWmbLfTEEObs2Y2jiTETZfXDowrn, a
  folder that xmtc cannot download, and the converted ones are made from them.
