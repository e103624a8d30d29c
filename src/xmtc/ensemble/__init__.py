"""This package trains several models, and fuses their shortlists into one ranking."""

from xmtc.ensemble.ensemble import Ensemble

__all__ = ["Ensemble"]
