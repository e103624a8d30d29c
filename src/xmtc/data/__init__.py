"""This package turns files into a `Corpus`."""
