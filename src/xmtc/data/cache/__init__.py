"""These modules parse and split a dataset once, and keep the result on disk."""
