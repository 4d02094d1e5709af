"""Many runs over a grid of options, as one table."""
