"""Learning the search's weights from self-play: `python -m llm_arena.search.training FOLDER`."""
