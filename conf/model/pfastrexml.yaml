# Jain, Prabhu and Varma (2016), with the defaults of the authors' program.
_target_: xmtc_baselines.PfastreXML
trees: 50
cost: 1.0 # of a separator's loss, against its L1 penalty
leaf_size: 10 # documents
leaf_labels: 100 # kept in a leaf
scaling: none # or unit: each document divided by its length
propensity_a: ${dataset.propensity.a}
propensity_b: ${dataset.propensity.b}
alpha: 0.8 # the forest's share of a score; the rest is the tail classifier's
gamma: 30.0 # how fast the tail score falls with the distance to a label's centroid
candidates: 1000 # labels that are re-ranked

search:
  cost: { low: 0.3, high: 30.0, log: true }
  alpha: { low: 0.3, high: 1.0 }
  gamma: { low: 5.0, high: 60.0 }
