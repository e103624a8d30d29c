"""Several models whose shortlists are fused into one ranking."""

from xmtc.ensemble.ensemble import Ensemble

__all__ = ["Ensemble"]
