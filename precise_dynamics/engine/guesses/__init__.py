"""Approximate roots and curves. None of this is trusted.

The checker may ask for a guess, and then tests it as it would a hint. A bad guess costs time or
is declined.
"""
