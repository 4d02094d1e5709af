"""Runs a recurrence, with proved digits or without. It knows nothing of games."""
