"""A game's files: writing them, reading and migrating them, and checking them."""
