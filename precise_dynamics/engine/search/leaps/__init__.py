"""When to leap, how far, and which rounds of a leap to plot."""
