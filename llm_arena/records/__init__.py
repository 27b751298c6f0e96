"""Transcripts, replays and upstream's files."""
