"""Questions about runs: stage times, sweeps, exports, saving and resuming."""
