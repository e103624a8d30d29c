"""This package is `xmtc serve`, which answers Annif's REST API with saved models."""
