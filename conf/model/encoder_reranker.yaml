# This is the reranker with a pretrained encoder. Its second member makes it use sentence vectors, and
# it then also compares a text's vector with those of the labels' documents and names.
defaults: [reranker]

members:
  neighbours: { model: knn, features: encoder, neighbours: 50, sharpness: 15.0 }

search:
  members.neighbours.neighbours: { low: 10, high: 200, log: true }
  members.neighbours.sharpness: { low: 5.0, high: 40.0 }
