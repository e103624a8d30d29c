# @package _global_
# Train the most accurate tagger on your own records. Add dataset.train=FILE export=FOLDER.
defaults:
  - fast_tagger
  - override /model: encoder_reranker

encoder:
  passages: 2
