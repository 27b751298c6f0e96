"""What the shell offers for a value. Where nothing fits, it offers files."""

import os

from llm_arena.game.maps_and_rules import GENERATED, SMALL
from llm_arena.players.bots import BOTS
from llm_arena.players.kinds import KINDS
from llm_arena.prompting.folders import pack_names
from tactics_engine.maps.catalog import map_names
from tactics_engine.overrides import RULE_SETS


def players() -> list[str]:
    # Bash ends a word at a colon.
    if os.environ.get("COMP_WORDS", "").split()[-3:-1] == ["bot", ":"]:
        return list(BOTS)
    return [text for kind in KINDS.values() for text in kind.completions()]


def maps() -> list[str]:
    return [GENERATED, SMALL, *map_names()]


def rules() -> list[str]:
    return list(RULE_SETS)


def packs() -> list[str]:
    return pack_names()
