"""Ranking metrics for very many labels, as torchmetrics classes."""

from xmtc.metrics.ranking import NDCG, PSNDCG, Coverage, Precision, PSPrecision, Recall, to_target

__all__ = ["NDCG", "PSNDCG", "Coverage", "PSPrecision", "Precision", "Recall", "to_target"]
