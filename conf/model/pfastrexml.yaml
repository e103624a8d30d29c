# PfastreXML (Jain, Prabhu and Varma, 2016) is FastXML with inverse propensity weights and a tail
# classifier, which both favour rare labels. The defaults are those of the authors' program.
_target_: xmtc_baselines.PfastreXML
trees: 50 # trees in the forest
cost: 1.0 # weight of a separator's logistic loss relative to its L1 penalty
leaf_size: 10 # a node with at most this many documents becomes a leaf
leaf_labels: 100 # labels that each leaf keeps, highest scores first
scaling: none # unit: scale each document to unit Euclidean length; none: leave it unchanged
propensity_a: ${dataset.propensity.a}
propensity_b: ${dataset.propensity.b}
alpha: 0.8 # a label's score is forest^alpha * tail^(1 - alpha); 1: no re-ranking
gamma: 30.0 # how quickly the tail score falls with the distance to a label's centroid
candidates: 1000 # how many of the forest's best labels are re-ranked; the rest are dropped
centroid_features: null # entries that each label's centroid keeps, largest first; null keeps all

search:
  cost: { low: 0.3, high: 30.0, log: true }
  alpha: { low: 0.3, high: 1.0 }
  gamma: { low: 5.0, high: 60.0 }
