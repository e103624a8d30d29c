"""This package looks after a model in use: it scores it, trains it again, and audits its data."""
