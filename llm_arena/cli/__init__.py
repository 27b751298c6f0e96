"""The `llm-arena` command."""
