"""Exact input, balls, float64 arrays and printed digits."""
