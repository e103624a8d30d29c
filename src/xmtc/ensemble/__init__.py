"""This package trains several models, and fuses their shortlists into one ranking."""

from xmtc.ensemble.ensemble import Ensemble
from xmtc.ensemble.reranking.reranker import Reranker

__all__ = ["Ensemble", "Reranker"]
