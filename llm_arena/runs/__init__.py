"""Whole matches on disk: starting, resuming and verifying them."""
