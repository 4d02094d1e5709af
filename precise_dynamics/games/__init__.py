"""Exact zero-sum matrix games."""
