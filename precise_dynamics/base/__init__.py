"""What everything else stands on: numbers, text, files, time and processes."""
