"""Checks of the papers' assumptions, lemmas and theorems."""
