"""Several models whose shortlists are fused into one ranking."""

from xmtc.ensemble.method import Ensemble

__all__ = ["Ensemble"]
