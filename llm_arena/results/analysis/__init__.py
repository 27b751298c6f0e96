"""Reviewing recorded games: habits counted from the engine, and turns judged by the search."""
