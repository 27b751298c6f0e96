"""The prompt packs that ship with llm-arena, one to a folder."""
