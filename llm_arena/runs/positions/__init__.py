"""Single turns from real games: choosing the positions, and scoring players on them."""
