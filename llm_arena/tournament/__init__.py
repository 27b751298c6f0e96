"""Playing a tournament's games: many at once, within a budget, here or on a cluster."""
