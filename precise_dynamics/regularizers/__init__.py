"""Regularizers and their choice maps."""
