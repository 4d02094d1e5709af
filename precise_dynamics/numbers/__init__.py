"""Exact input, printed output, and the arithmetics that rules run in."""
