# The word vectors are GloVe 6B (Pennington, Socher and Manning, 2014; licensed under PDDL 1.0).
# They are downloaded to <data_dir>/glove on first use.
source: file
dim: 300 # 50, 100, 200 or 300
path: glove.6B.zip/glove.6B.${.dim}d.txt
url:
  - https://nlp.stanford.edu/data/glove.6B.zip
  - https://downloads.cs.stanford.edu/nlp/data/glove.6B.zip
  # Stanford's copy on the Hugging Face hub has other bytes, and so its own checksum.
  - url: https://huggingface.co/stanfordnlp/glove/resolve/1db2080b2d94def6e5b0386a523102f9d8849e9d/glove.6B.zip
    sha256: 6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837
sha256: 617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb
