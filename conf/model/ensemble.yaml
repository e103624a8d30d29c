# Members' shortlists, fused by weights that are fitted on validation.
_target_: xmtc.ensemble.Ensemble

members: # each names a model, and settings in place of its defaults; null drops one
  tree: { model: label_tree, features: both }
  neighbours: { model: knn, features: encoder, neighbours: 50, sharpness: 20.0 }
shortlist: 50 # labels from each member
label_names: true # also compare the text with the labels' names
hidden: 16 # units of the fusion; 0 for a plain logistic regression
penalty: 3.0 # on its squared weights

search:
  members.tree.cost: { low: 0.3, high: 4.0, log: true }
  members.neighbours.neighbours: { low: 10, high: 200, log: true }
  members.neighbours.sharpness: { low: 5.0, high: 40.0 }
