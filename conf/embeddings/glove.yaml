# The word vectors are GloVe 6B (Pennington, Socher and Manning, 2014; licensed under PDDL 1.0).
# They are downloaded to <data_dir>/glove on first use.
source: file
dim: 300 # 50, 100, 200 or 300
path: glove.6B.zip/glove.6B.${.dim}d.txt
url: https://nlp.stanford.edu/data/glove.6B.zip
sha256: 617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb
