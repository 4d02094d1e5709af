"""The papers' figures, comparisons of runs, and plots of sweeps."""
