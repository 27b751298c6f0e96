"""A tournament file, as its author wrote it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, InstanceOf, ValidationError

from llm_arena.game.maps_and_rules import DEFAULT_MAX_TURNS, GENERATED
from llm_arena.players.own import OwnPlayer, reference
from llm_arena.records.plans.pace import Pace, ProviderLimits, Rate
from llm_arena.records.plans.plan import MOST_SEEDS, Mode
from llm_arena.runs.match.preflight import Confirm, refuse
from llm_arena.support.errors import InputError
from llm_arena.support.files import user_path
from llm_arena.support.handwritten import read_handwritten, with_plain_keys
from tactics_engine.errors import nearest, quote
from tactics_engine.opening import MAX_TURNS
from tactics_engine.settings import fold

UNTUNED_SEED = 1_000_000  # the bots were tuned on the seeds below

Player = str | InstanceOf[OwnPlayer]
Competitor = Player | list[Player]  # a list is a pair of teammates


class TournamentFile(Pace):
    name: str | None = None
    players: list[Competitor]
    opponents: list[Competitor] = Field(default=[])
    cross: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default={})
    format: Literal["round-robin", "gauntlet"] | None = None
    mode: Mode = "1v1"
    seats: Literal[3, 4] | None = None
    suite: str | None = None
    maps: list[Annotated[str, Field(min_length=1)]] = Field(default=[GENERATED], min_length=1)
    seeds: Annotated[int, Field(gt=0, le=MOST_SEEDS)] | None = None
    first_seed: int = UNTUNED_SEED
    budget: Rate | None = None
    max_turns: Annotated[int, Field(gt=0, le=MAX_TURNS)] = DEFAULT_MAX_TURNS
    fog: bool = True
    settle: bool = False
    rules: str = "classic"


_CURES = {
    "players": 'Give a list of players in quotes, such as ["bot:greedy", "bot:random"].',
    "opponents": 'Give a list of players in quotes, such as ["bot:greedy"].',
    "cross": 'Give a list of values for each option, as in prompt = ["standard", "mine"].',
    "maps": 'Give a list of names or files in quotes, such as ["ford", "mine.csv"].',
    "seeds": f"Give how many seeds each map gets, 1 to {MOST_SEEDS:,}; first_seed is the first.",
}
_UNQUOTED = {"int_type": "a whole number", "float_type": "a number", "bool_type": "true or false"}
_ELSEWHERE = {
    "teams": 'mode = "2v2"',
    "seed": "seeds for how many, or first_seed for where they start",
    "games": "seeds",
    "out": "--out",
}


def read_file(path: Path, confirm: Confirm = refuse) -> TournamentFile:
    """`confirm` is asked about any code that the file names, which will then be run."""
    written = read_handwritten(path, TournamentFile.model_fields)
    written |= {key: fold(written[key]) for key in ("format", "mode", "suite") if key in written}
    if isinstance(providers := written.get("providers"), dict):
        written["providers"] = {
            fold(name): with_plain_keys(limits, str(path)) if isinstance(limits, dict) else limits
            for name, limits in providers.items()
        }
    written |= {k: _with_code_allowed(v, path, confirm) for k, v in written.items() if k != "name"}
    return read_settings(written, str(path))


def _with_code_allowed(value: object, path: Path, confirm: Confirm) -> object:
    """The same, with each FILE.py read from the tournament file's own folder."""
    if isinstance(value, list):
        return [_with_code_allowed(each, path, confirm) for each in value]
    if isinstance(value, dict):
        return {key: _with_code_allowed(each, path, confirm) for key, each in value.items()}
    if not (named := reference(value)):
        return value
    file = str(path.parent / user_path(named.file))
    if not confirm(f"{path} asks to run the code in {file}. Allow that?"):
        raise InputError(f"{path} asks to run the code in {file}. To allow that, add --yes.")
    return str(named._replace(file=file))


def read_settings(written: Mapping[str, Any], source: str) -> TournamentFile:
    try:
        return TournamentFile.model_validate(dict(written))
    except ValidationError as invalid:
        # A misspelt key comes first, since it may be why another is missing.
        error = min(invalid.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place = [str(part) for part in error["loc"]]
        if error["type"] == "extra_forbidden":
            problem = _unknown(place)
        elif error["type"] in _UNQUOTED and isinstance(error["input"], str):
            given, wanted = quote(error["input"]), _UNQUOTED[error["type"]]
            problem = f"{'.'.join(place)} is wrong: {given} is text. Give {wanted}, without quotes."
        else:
            key = ".".join(place) if place[0] == "providers" else place[0]
            verdict = "missing" if error["type"] == "missing" else "wrong"
            problem = f"{key} is {verdict}. {_CURES.get(key, error['msg'] + '.')}"
        raise InputError(f"{source}: {problem}") from None


def _unknown(place: list[str]) -> str:
    key, known = place[-1], (ProviderLimits if place[1:] else TournamentFile).model_fields
    if place[1:] and key in TournamentFile.model_fields:
        return f"{key} is inside [{'.'.join(place[:-1])}]. Move it above that line."
    cure = (
        f"Use {_ELSEWHERE[key]}." if key in _ELSEWHERE else f"Did you mean {nearest(key, known)}?"
    )
    return f"there is no setting {quote('.'.join(place))}. {cure}"
