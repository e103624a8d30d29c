# This model trains several other models, its members. Each member proposes a shortlist of labels,
# and a small classifier that is fitted on validation, the fusion, ranks all of those labels.
_target_: xmtc.ensemble.Ensemble

# Each member names a model, and any settings that replace that model's defaults. Drop one with
# model.members.NAME=null. The ensemble reads trainer, embeddings, encoder and cooccurrence whenever
# one of its members does.
members:
  tree: { model: label_tree, features: both }
  neighbours: { model: knn, features: encoder, neighbours: 50, sharpness: 20.0 }
shortlist: 50 # the number of labels that each member proposes for a document
label_names: true # if true, the fusion also compares the text with the labels' names
# With more labels than this, their centroids and names are searched approximately, by FAISS. null
# always searches exactly. A knn member has a setting of its own for its documents.
exact_limit: 100000
hidden: 16 # the number of hidden units in the fusion; 0 makes it a plain logistic regression
penalty: 3.0 # the strength of the L2 penalty on the fusion's weights

search:
  members.tree.cost: { low: 0.3, high: 4.0, log: true }
  members.neighbours.neighbours: { low: 10, high: 200, log: true }
  members.neighbours.sharpness: { low: 5.0, high: 40.0 }
