"""Money and rate limits: what a run may spend, and what it is likely to."""
