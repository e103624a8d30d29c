"""This package holds the reranker: its sources of candidates, their signals, and its ranker."""
