"""Player specs, such as `chat:qwen3:8b,base_url=http://127.0.0.1:11434/v1,name=qwen`."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from llm_arena.players.kinds import KINDS
from llm_arena.players.spelling import likely_player
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.providers.base import Settings
from llm_arena.support.errors import InputError
from tactics_engine.errors import nearest, quote
from tactics_engine.opening import MAX_ODDS

_WRITTEN = {name: kind for name, kind in KINDS.items() if kind.form}
PLAYER_FORMS = ", ".join(kind.form for kind in KINDS.values() if kind.form) + " or FILE.py:NAME"
_KEY_CURE = "Put the key in an environment variable, and name that with key_env=."
_SECRET_FIELD = re.compile(
    r"(^|_|-)(api_?key|key|key_id|token|secret|password|credentials|authorization|headers)$", re.I
)
# The harness sets these. Changing them would break the protocol, the record or the budget.
_RESERVED_FIELDS = frozenset({
    "model", "messages", "input", "instructions", "system", "tools", "stream", "n", "drop_params",
    "max_tokens", "max_output_tokens", "max_completion_tokens", "api_base", "base_url",
})  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class PlayerSpec:
    kind: str
    model: str  # or the bot's name
    name: str
    prompt: str
    settings: Settings
    odds: int = 100  # percent of its income, for a bot
    named: bool = True  # whether the user gave the name


def parse_player(text: str) -> PlayerSpec:
    """Read a player as a user writes it. Raises InputError, which repeats no possible key."""
    head, _, rest = text.partition(",")
    written, _, model = (part.strip() for part in head.partition(":"))
    kind = written.lower()
    if kind not in _WRITTEN:
        hint = f" Did you mean {meant}?" if (meant := likely_player(head.strip())) else ""
        raise InputError(f"{quote(head)} is not a player.{hint} A player is one of {PLAYER_FORMS}.")
    given, model = model, _WRITTEN[kind].read_model(model)
    options = _options(kind, rest)
    named = "name" in options
    odds = _odds(options.pop("odds", "100"))
    usual = (f"{kind}:{model}" if given else kind) + ("" if odds == 100 else f",odds={odds}")
    name = options.pop("name", usual)
    prompt = options.pop("prompt", DEFAULT_PACK)
    return PlayerSpec(
        kind=kind,
        model=model,
        name=name,
        prompt=prompt,
        settings=_settings(options),
        odds=odds,
        named=named,
    )


def _odds(text: str) -> int:
    digits = re.fullmatch(r"([0-9]{1,5}) *%?", text)
    if not digits or not 1 <= int(digits[1]) <= MAX_ODDS:
        raise InputError(
            f"odds= takes a percentage of the bot's income from 1 to {MAX_ODDS:,}, as in odds=150, "
            f"not {quote(text)}."
        )
    return int(digits[1])


def _options(kind: str, text: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    known = KINDS[kind].options
    while text := text.lstrip(", "):
        option = re.match(r"([\w-]+)\s*=\s*", text)
        if not option:
            raise InputError("A player's options follow commas as NAME=VALUE, as in name=first.")
        key, text = option[1].lower(), text[option.end() :]
        if _SECRET_FIELD.search(key):
            raise InputError(f"{key}= would put a key in the records. {_KEY_CURE}")
        if key not in known:
            raise InputError(
                f"The {kind} player has no option {quote(key)}. Did you mean "
                f"{nearest(key, known)}? Its options are {', '.join(known)}."
            )
        if key in options:
            raise InputError(f"The option {key} is given twice. Keep one.")
        options[key], text = _json_value(text) if key == "extra" else _plain_value(key, text)
    return options


def _plain_value(key: str, text: str) -> tuple[str, str]:
    value, _, rest = text.partition(",")
    if not value.strip():
        raise InputError(f"The option {key} has no value.")
    return value.strip(), rest


def _json_value(text: str) -> tuple[Any, str]:
    try:
        value, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        value, end = None, 0
    if not isinstance(value, dict):
        raise InputError("""extra= takes a JSON object. Quote it: 'chat:m,extra={"top_p":0.9}'.""")
    return value, text[end:]


def _settings(options: dict[str, Any]) -> Settings:
    try:
        settings = Settings.model_validate(options)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise InputError(f"The option {error['loc'][0]} is wrong: {error['msg']}.") from None
    check_settings(settings)
    if option := settings.overridden():
        raise InputError(f"extra= would replace the option {option}. Keep one.")
    return settings


def check_settings(settings: Settings) -> None:
    if settings.base_url is not None:
        _check_url(settings.base_url)
    if settings.key_env is not None and not re.fullmatch(r"[A-Za-z_]\w{0,39}", settings.key_env):
        raise InputError("key_env= takes the name of an environment variable, not the key itself.")
    for field in settings.extra:
        if field in _RESERVED_FIELDS:
            raise InputError(f"extra= cannot set {field}. Use the player's own options.")
        if _SECRET_FIELD.search(field) and field != "prompt_cache_key":
            raise InputError(f"{field} in extra= could put a key in the records. {_KEY_CURE}")
    prices = (
        settings.price_in,
        settings.price_out,
        settings.price_cached,
        settings.price_cache_write,
    )
    if None in prices[:2] and any(price is not None for price in prices):
        raise InputError("Give both price_in= and price_out=, in dollars for a million tokens.")


def _check_url(text: str) -> None:
    try:
        url = urlsplit(text)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or not text.isprintable() or " " in text:
        raise InputError("base_url= must be a full address, such as http://127.0.0.1:8080/v1.")
    if url.username or url.password or url.query:
        raise InputError(
            f"base_url= goes into the records, so it takes no login or query. {_KEY_CURE}"
        )
