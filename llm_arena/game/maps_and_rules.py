"""Maps and rules by the name or file that a user gives."""

import warnings
from pathlib import Path

from llm_arena.support.errors import InputError, InputWarning
from llm_arena.support.files import errors_with_path, read_text, user_path
from llm_arena.support.handwritten import (
    gives_setting,
    read_handwritten,
    with_plain_keys,
    without_code_fence,
)
from llm_arena.support.text import listed
from tactics_engine import (
    Ruleset,
    State,
    bundled_map,
    generate_map,
    make_rules,
    new_state,
    parse_map,
)
from tactics_engine.board import BUILDING, DANGER, HEIGHTS, HQ, RIVER, SWAMP
from tactics_engine.errors import nearest
from tactics_engine.maps.catalog import map_names
from tactics_engine.maps.format import TITLE_LINES, GameMap
from tactics_engine.overrides import DRAWN, RULE_SETS, rule_keys
from tactics_engine.ruleset import CLASSIC

DEFAULT_MAX_TURNS = 30
GENERATED = "generated"
SMALL = "small"  # generated too, at these widths for each number of players
_SMALL_SIZES = {2: 9, 3: 13, 4: 10}
_FEATURES = {SWAMP: "swamps", RIVER: "rivers", DANGER: "dangerous tiles", HEIGHTS: "heights"}
_MATCH_OPTIONS = {
    "fog": "--fog or --no-fog",
    "fog_of_war": "--fog or --no-fog",
    "max_turns": "--max-turns",
    "teams": "--teams",
}


def map_choice(name_or_file: str) -> str:
    """A bundled or generated map's name in whatever case, unless a file is called just that."""
    name = name_or_file.strip().lower()
    known = name in (*map_names(), GENERATED, SMALL)
    return name if known and not user_path(name_or_file).exists() else name_or_file


def load_map(name_or_file: str) -> GameMap:
    name_or_file = map_choice(name_or_file)
    path = user_path(name_or_file)
    if name_or_file in map_names():
        return bundled_map(name_or_file)
    if not path.exists() and not path.suffix:
        raise InputError(
            f"No map or file is called {name_or_file!r}. Did you mean "
            f"{nearest(name_or_file, map_names())!r}? `llm-arena maps list` shows them all."
        )
    text = without_code_fence(read_text(path))
    _refuse_settings(path, text)
    with errors_with_path(path):
        return parse_map(text)


def _refuse_settings(path: Path, text: str) -> None:
    """Refuse a setting above a map, where it would be passed over as a title."""
    keys = [key for key in (*rule_keys(), *_MATCH_OPTIONS) if key != "name"]
    for number, line in enumerate(text.split("\n", TITLE_LINES)[:TITLE_LINES], 1):
        if key := gives_setting(line, keys):
            cure = _MATCH_OPTIONS.get(key, "it in a file for --rules")
            raise InputError(f"{path}, line {number}: a map cannot set {key}. Give {cure} instead.")


def seeded_map(name: str, seed: int, players: int, rules: Ruleset = CLASSIC) -> GameMap:
    return generate_map(seed, players, _SMALL_SIZES[players] if name == SMALL else None, rules)


def start_warnings(start: State) -> list[str]:
    """What would make a game from this position pointless."""
    board = start.board
    problems = [
        f"player {seat} has no Building, so it cannot build"
        for seat in start.seats
        if not start.holdings[seat] & board.masks[BUILDING] and not start.armies[seat]
    ]
    hqs = board.masks[HQ] & sum(start.holdings)
    if hqs & ~board.land_joined_to(hqs & -hqs):
        problems.append("water keeps some of the HQs apart")
    return problems


def warn_of_start(map_name: str, start: State) -> None:
    for problem in start_warnings(start):
        warnings.warn(f"On the map {map_name}, {problem}.", InputWarning, stacklevel=2)


def warn_of_map(name: str, game_map: GameMap, rules: Ruleset) -> None:
    """Where a map that was drawn beforehand is pointless, or does not go with the rules."""
    warn_of_start(name, new_state(game_map))
    held = game_map.board.features()
    if unused := [word for code, word in _FEATURES.items() if code in set(held) - rules.features]:
        text = f"These rules play the {listed(unused)} of the map {name} as plain ground."
        warnings.warn(text, InputWarning, stacklevel=2)
    if absent := [word for code, word in _FEATURES.items() if code in rules.features - set(held)]:
        text = f"The map {name} lacks the {listed(absent)} of these rules; generated maps do not."
        warnings.warn(text, InputWarning, stacklevel=2)


def is_rule_set(name: str) -> bool:
    """Whether it names a rule set, or a mixture such as `march+heights`."""
    return all(part.strip().lower() in RULE_SETS for part in name.split("+"))


def load_rules(name_or_file: str) -> Ruleset:
    path = user_path(name_or_file)
    if is_rule_set(name_or_file):
        return make_rules({"extends": name_or_file})
    if not path.exists():
        raise InputError(
            f"No rule set or file is called {name_or_file!r}. Give {', '.join(RULE_SETS)}, "
            "several of them joined by +, or a TOML or JSON file of overrides."
        )
    with errors_with_path(path):
        overrides = read_handwritten(path, rule_keys())
        if isinstance(overrides.get("engine_overrides"), dict):  # as upstream's files have them
            overrides |= with_plain_keys(overrides.pop("engine_overrides"), str(path))
        for key in overrides.keys() & _MATCH_OPTIONS.keys():
            raise InputError(f"{path}: {key} is not a rule. Give {_MATCH_OPTIONS[key]} instead.")
        if all(value == {} for value in overrides.values()):
            raise InputError(
                f"{path} sets no rule. Write a setting such as starting_gold = 600, or give "
                "--rules classic."
            )
        if DRAWN in overrides:
            raise InputError(f"{path}: each game's seed decides {DRAWN}. Give unit_data instead.")
        return make_rules({"name": path.stem, **overrides})
