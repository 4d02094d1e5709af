"""Proves that one polynomial stands for many rounds. docs/leaps.md gives the argument."""
