"""The arithmetic float64: traced programs as machine code, compiled by numba and cached.

`source` writes a round as loops over `lanes` and `routines`, `native` compiles or loads that
text, and `kernel` runs it. Programs that run only once go through `guesses.floats`.
"""
