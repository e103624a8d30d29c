about: Finnish titles on archaeology by YSO subject (Annif's test corpus)
terms: >-
  Library records from Finna.fi. The subjects are from YSO, by the National Library of Finland, SeCo
  and TSK, CC BY 4.0.
origin: >-
  Take them from tests/corpora/archaeology in github.com/NatLibFi/Annif at f6030a3, and compress the
  documents with gzip.
published: { labels: 126 }
forms: # All three give the same corpus.
  tsv: { train: documents.tsv.gz, label_names: subjects.tsv }
  csv: { train: documents.csv.gz, label_names: subjects.csv }
  jsonl: { train: documents.jsonl.gz, label_names: subjects.tsv }
