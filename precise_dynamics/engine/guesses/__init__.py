"""Approximate roots, series, curves and axes. None of this is trusted.

The checker asks for a guess through `checker/asking.py`, and then tests it as it would a hint. A
bad guess costs time or is declined.
"""
