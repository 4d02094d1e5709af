"""Runs in files: exports, saved runs and checkpoints."""
