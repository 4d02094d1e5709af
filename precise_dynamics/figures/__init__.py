"""The papers' figures, and plots of any run or sweep. Only the drawing imports matplotlib."""
