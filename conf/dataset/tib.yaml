about: English library records by GND subject (TIB-SID)
terms: CC BY-SA 4.0 (D'Souza et al., 2026). Labelled by TIB's subject specialists.
origin: >-
  These files cannot be downloaded. They are the English train and dev records of
  github.com/sciknoworg/tib-sid at 9e6f2eacf452726e64c261de86b2b65058de8568, converted to JSON Lines
  with title, abstract and labels, and the subjects' German names as label<TAB>name.
train: train.jsonl.gz
test: test.jsonl.gz
label_names: label_names.tsv
text_fields: [title, abstract]
published: { train: 41333, test: 9672, train_labels: 22625 }
