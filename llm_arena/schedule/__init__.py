"""What a tournament is to play: its file, its plan, and the games that follow from that."""
