# This model collects candidate labels from its members, from the nearest training documents and from
# the labels' names. Gradient-boosted trees, the ranker, then put the candidates in order.
_target_: xmtc.ensemble.Reranker
uses: [ngrams]

# Each member names a model, and any settings that replace that model's defaults, as in an ensemble.
# With label_rows, each name of a label is one more training document.
members:
  tree: { model: single_tree, features: ngrams, label_rows: true }
shortlist: 50 # the number of labels that each member proposes for a document
nearest: 40 # the number of nearest training documents, by their n-grams, that vote; 0: none do
label_names: true # if true, the text is compared with the labels' names and synonyms
relations: true # if true, a label gains from likely labels that it occurs with or is related to
# With more vectors of labels than this, they are searched approximately, by FAISS. null always
# searches exactly. This matters only if a member uses an encoder.
exact_limit: 200000

folds: 5 # the ranker learns from each fold of the training set, as the other folds see it
held_out: 12000 # no further fold is used once the ranker has this many documents
rounds: 200 # the number of the ranker's trees; 0 leaves the ranking to the fusion below
# A logistic regression with one hidden layer, the ensemble's fusion, scores the candidates too. It
# does so alone if there are too few examples for the trees.
hidden: 16 # its number of hidden units
penalty: 3.0 # the strength of its L2 penalty

search:
  members.tree.cost: { low: 0.3, high: 4.0, log: true }
  nearest: { low: 10, high: 100, log: true }
