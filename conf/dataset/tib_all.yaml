about: English and German library records by GND subject (TIB-SID)
terms: >-
  CC BY-SA 4.0 (D'Souza et al., 2026). Labelled by TIB's subject specialists. The subjects' English
  names were translated by a model, and are from NatLibFi/Annif-LLMs4Subjects, CC0.
origin: >-
  These files cannot be downloaded. They are the train and dev records of
  github.com/sciknoworg/tib-sid at 9e6f2eacf452726e64c261de86b2b65058de8568, converted to JSON Lines
  with title, abstract and labels. subjects.csv.gz has the columns uri, label_de and label_en, with
  the English names of github.com/NatLibFi/Annif-LLMs4Subjects at 6112d8a.
subfolder: tib # The English files are those of the dataset tib.
train: [train.jsonl.gz, train_de.jsonl.gz]
test: [test.jsonl.gz, test_de.jsonl.gz]
label_set: subjects.csv.gz
text_fields: [title, abstract]
published: { train: 90452, test: 19949, train_labels: 35116 }
