# @package model
centroid_features: 1000 # with all their entries, the centroids would take about 10 GB
