"""Users' own lemmas: tried on examples, or proved on whole ranges."""
