"""One-turn positions with a proved solution: making them, and answering a player in them."""
