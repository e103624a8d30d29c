"""This package draws the figures, in the sizes of a paper and so that they can be read in grey."""
