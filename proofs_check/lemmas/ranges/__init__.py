"""Users' lemmas, proved for every real parameter in a box. docs/ranges.md has the argument."""
