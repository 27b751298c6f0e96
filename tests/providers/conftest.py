from itertools import count

import pytest

from llm_arena import play_match


@pytest.fixture
def play(server, tmp_path):
    """A short match of a scripted server against a bot."""
    numbers = count()

    def run(kind, *options, **settings):
        settings = {"map": "courtyard", "seed": 1, "max_turns": 1, **settings}
        out = tmp_path / f"match{next(numbers)}"
        return play_match([server.player(kind, *options), "bot:random"], out=out, **settings)

    return run
