"""The number types in which a traced program can run."""
