"""This package holds the methods that embed documents in few dimensions, and their shared parts.

SLEEC, ExMLDS and AnnexML follow one pipeline, which is in `local`. It partitions the documents into
clusters, embeds each cluster by its labels, learns a map from the features to that embedding, and
lets a new document's nearest neighbours vote on its labels.
"""
