"""Proofs as files: writing them, and checking one without trusting anything in it."""
