"""The Seat, the tools, the turn protocol and the loop that runs a game."""
