"""A recorded player as a command would name it, so that a replay can be played on."""

import json
from typing import Any

from llm_arena.players.bots import BOTS
from llm_arena.players.kinds import kind_of
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.providers.registry import HOSTED, ChatServer
from llm_arena.records.header import Entrant

_ADDRESS = "URL"  # stands for a server's address, since pages get published


def player_spec(kind: str = "", model: str = "") -> str:
    """Without its options. A bot stands in for a player that no command can name."""
    traits = kind_of(kind)
    if traits.is_bot or traits.is_model:
        return f"{kind}:{model}"
    return kind if traits.is_person else "bot:greedy"


def entrant_spec(entrant: Entrant) -> str:
    """With the options that it played with."""
    options = [
        f"{key}={json.dumps(value, separators=(',', ':')) if key == 'extra' else value}"
        for key, value in _options(entrant).items()
        # A comma in any other value would begin another option.
        if key in entrant.traits.options and (key == "extra" or "," not in str(value))
    ]
    return ",".join([player_spec(entrant.kind, entrant.model), *options])


def _options(entrant: Entrant) -> dict[str, Any]:
    if entrant.traits.is_bot and (bot := BOTS.get(entrant.model)) and entrant.odds != bot.odds:
        return {"odds": -(-100 * entrant.odds // bot.odds)}  # odds= multiplies a level's own
    if not (entrant.traits.is_model and entrant.settings):
        return {}
    options = entrant.settings.model_dump(exclude_defaults=True, exclude={"base_url", "timeout"})
    api = HOSTED.get(entrant.kind)
    if entrant.settings.base_url not in (None, isinstance(api, ChatServer) and api.url):
        options["base_url"] = _ADDRESS
    if (pack := entrant.pack_folder or entrant.pack) not in (None, DEFAULT_PACK):
        options["prompt"] = pack
    return options
