"""This package keeps a record of each run that the docs cite, and writes the docs' tables."""
