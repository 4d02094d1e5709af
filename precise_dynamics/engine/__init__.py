"""Plays the rounds and bounds the error."""
