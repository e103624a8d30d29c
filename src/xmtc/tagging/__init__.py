"""This package saves, loads and applies a trained model.

It imports no training library itself, so a CPU model predicts without torch.
"""
