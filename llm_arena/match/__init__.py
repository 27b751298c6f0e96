"""A game as players meet it: the Seat, the tools, the turn protocol and adjudication."""
