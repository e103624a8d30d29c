# @package _global_
# Train a tagger on your own records, with no pretrained encoder and no download.
# Add dataset.train=FILE export=FOLDER.
defaults:
  - override /model: reranker
  - override /dataset: custom

val_fraction: 0.2
refit: true
calibrate: true
baseline: label_tree
keep_top: 50 # The reranker ranks so many anyway. More would take a second pass over any test set.
dataset:
  # No test set is held out, so the final model trains on every tagged record. The validation
  # scores say how good it is.
  test_fraction: 0
  split_by: record # A record keeps its side when the file grows.
