"""Proved trajectories of learning dynamics in games."""
