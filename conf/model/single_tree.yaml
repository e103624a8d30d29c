# This is the label tree that the reranker takes its candidates from. One tree is enough for that, and
# it keeps more of its weights, since each of a text's many n-grams has a small one.
defaults: [label_tree]

trees: 1
threshold: 0.06
