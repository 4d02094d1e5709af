"""Drawing a run with matplotlib, and the look that all figures share."""
