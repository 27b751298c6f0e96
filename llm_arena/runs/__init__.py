"""Playing one game: its set-up, its players, the budget, and the runner."""
