"""Setting up, playing and resuming one game."""
