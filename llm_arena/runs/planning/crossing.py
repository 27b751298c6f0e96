"""Entering each model of a tournament once for every combination of some options."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path

from llm_arena.players.own import Agent, own_player
from llm_arena.records.header import Entrant
from llm_arena.records.plans.plan import MODEL, MOST_ENTRANTS, Cell
from llm_arena.runs.planning.roster import enter, resolve_player, told_apart
from llm_arena.runs.planning.tournament_file import Competitor, Player
from llm_arena.support.errors import InputError
from tactics_engine.errors import quote


def models_among(competitors: Sequence[Competitor], beside: Path) -> list[Player]:
    """Those that are models or agents, and not in a team."""
    return [
        each
        for each in competitors
        if not isinstance(each, list) and resolve_player(each, beside).is_model
    ]


def enter_cells(
    entrants: list[Entrant],
    models: Sequence[Player],
    options: Mapping[str, Sequence[object]],
    beside: Path,
) -> list[Cell]:
    """Add an entrant for each model with each combination, named for what sets it apart."""
    if not models:
        raise InputError("cross varies the options of models, and players has none.")
    if "name" in options:
        raise InputError("cross names its players itself. Remove name.")
    if len(models) * prod(map(len, options.values())) > MOST_ENTRANTS:
        raise InputError(f"cross makes more than {MOST_ENTRANTS} players. Give fewer values.")
    written = [[_as_text(key, value) for value in values] for key, values in options.items()]
    cells: list[Cell] = []
    for model, base in zip(models, told_apart(models, beside), strict=True):
        for values in product(*written):
            levels = dict(zip(options, values, strict=True))
            entrant = resolve_player(_with_options(model, levels), beside)
            if "prompt" in levels:  # records hold no paths
                levels["prompt"] = str(entrant.pack)
            name = " ".join([base.name, *_as_options(levels)])
            if any(each.name == name for each in entrants):
                raise InputError(f"cross gives {name} twice. Make its values differ.")
            number = enter(entrants, entrant.model_copy(update={"name": name}))
            cells.append(Cell(entrant=number, levels={MODEL: base.name, **levels}))
    return cells


def _with_options(model: Player, levels: Mapping[str, str]) -> Player:
    options = ",".join(_as_options(levels))
    if isinstance(agent := own_player(model), Agent):
        return replace(agent, model=f"{agent.model},{options}")
    return f"{model},{options}"


def _as_options(levels: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in levels.items()]


def _as_text(key: str, value: object) -> str:
    """A value as a player's option takes it."""
    if isinstance(value, dict | bool):
        return json.dumps(value, default=str)
    if key != "extra" and "," in str(value):
        raise InputError(f"cross cannot give {key} the value {quote(value)}: it holds a comma.")
    return str(value)
