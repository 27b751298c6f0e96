"""One game as its players meet it: the Seat, the journal, and how it ends."""
