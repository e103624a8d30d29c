"""Methods that embed documents in few dimensions, and the parts that they share.

SLEEC, ExMLDS and AnnexML are one pipeline, in `local`: partition the documents, embed each cluster
by its labels, learn a map from features to that embedding, and let the nearest neighbours vote.
"""
