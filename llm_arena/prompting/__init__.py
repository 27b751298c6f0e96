"""Prompt packs, and the facts that their templates are given."""
