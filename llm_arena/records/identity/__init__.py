"""The digests that say which games share a board, and which players a row."""
