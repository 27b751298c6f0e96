"""Reading the upstream game's replays and saves."""
