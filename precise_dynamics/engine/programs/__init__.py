"""Traced programs: what is computed, apart from the numbers that it is computed in.

A rule runs once, on `Value`s that record what is done to them. The record is a `Program`, which
each arithmetic compiles, and which can be differentiated and written to a file.
"""
