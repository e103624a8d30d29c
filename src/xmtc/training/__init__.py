"""This package trains and evaluates a model, for jobs and for the Python API alike."""
