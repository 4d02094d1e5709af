"""The ways to run a System that prove nothing: in mpmath, and in float64."""
