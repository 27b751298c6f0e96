"""Short digests that say which games share a board, and which players are one entrant.

Records hold them, so what goes into one changes only with a migration.
"""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict

from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.tools import schema
from llm_arena.game.turns.turn import Limits
from llm_arena.players.kinds import kind_of
from llm_arena.prompting.conditions import scope_of
from llm_arena.prompting.environment import Sources
from llm_arena.prompting.facts import GameFacts, rectangles
from llm_arena.prompting.folders import digest_of
from llm_arena.prompting.packs import REQUIRED
from llm_arena.prompting.shown import shown_wording
from llm_arena.prompting.wording import part_of_wording
from llm_arena.providers.base import Settings
from llm_arena.support.text import fingerprint
from tactics_engine import Action, Game, SeededDice, make_rules, new_state, parse_map
from tactics_engine.actions import END_TURN
from tactics_engine.overrides import DRAWN, rules_to_dict
from tactics_engine.ruleset import CLASSIC, GAME, Ruleset

# Raise it with any change to how calls are run or what templates are given, if the digest in
# `protocol` does not change by itself. `tests/records/test_pins.py` fails until then.
PROTOCOL_VERSION = 2


def game_fingerprint(
    start: Mapping[str, Any], adjudication: Adjudication, *, one_turn: bool = False
) -> str:
    """The digest of the rules, fog, turn limit and adjudication. `start` is a save.

    Only what differs from the defaults goes in, so that a new setting splits no board.
    """
    # Like the map, the shuffled units are the seed's.
    rules = {key: value for key, value in start["rules"].items() if key not in ("name", DRAWN)}
    changed = _changes(rules, rules_to_dict(CLASSIC))
    judging = adjudication.model_dump(exclude_defaults=True)
    if one_turn:  # which is no draw, so it shares no board with whole games
        judging["one_turn"] = True
    return fingerprint([GAME, changed, start["fog"], start["max_turns"], judging])


def _changes(values: Any, defaults: Any) -> Any:
    if not (isinstance(values, dict) and isinstance(defaults, dict)):
        return values
    return {
        key: _changes(value, defaults.get(key))
        for key, value in values.items()
        if key not in defaults or value != defaults[key]
    }


class Lineage(BaseModel):
    """How a prompted player is recognised where its fingerprint is another."""

    model_config = ConfigDict(frozen=True)

    classic: str  # its fingerprint under the classic rules, by which it is known across boards
    whole: str  # its `whole_fingerprint`, by which it is known in records that have no lineage
    variant: str = ""  # the `variant_of` the rules that its fingerprint is for


def model_fingerprint(
    kind: str, model: str, settings: Settings, templates: Mapping[str, str], limits: Limits
) -> str:
    """The digest of a prompted player under the classic rules.

    It covers the model, its settings, and all that can shape its turns in such a game.
    """
    words = _shown_digest(kind, tuple(sorted(templates.items())), CLASSIC)
    harness = [protocol("classic"), limits.model_dump()]
    if settings.tools == "text":
        harness.append(_whole_digest(tuple(sorted(templates.items())), text_calls=True))
    return fingerprint([kind, model, settings.affecting_play(), words, harness])


def variant_of(rules: Ruleset) -> str:
    """The digest of what decides the wording and tools in use, or "" if those are the classic."""
    switches = [*rules.in_play, *(["shuffled"] if rules.shuffle_percent else [])]
    return fingerprint(switches) if switches else ""


def variant_fingerprint(
    classic: str, kind: str, templates: Mapping[str, str], rules: Ruleset
) -> str:
    """A prompted player's digest under a variant, whose wording and tools add to the classic."""
    # Without the numbers, which differ for each seed of `shuffled` and decide no wording.
    plain = Ruleset(mechanics=rules.mechanics, shuffle_percent=rules.shuffle_percent)
    words = _shown_digest(kind, tuple(sorted(templates.items())), plain)
    return fingerprint([classic, words, {name: schema(name, plain) for name in plain.own_tools}])


def whole_fingerprint(
    kind: str,
    model: str,
    settings: Settings,
    templates: Mapping[str, str],
    protocol: str,
    limits: Mapping[str, Any],
) -> str:
    """A prompted player's digest as format version 2 has it: with all its wording, used or not."""
    words = _whole_digest(tuple(sorted(templates.items())), text_calls=False)
    return fingerprint([kind, model, settings.affecting_play(), words, protocol, limits])


@cache
def _shown_digest(kind: str, templates: Sources, rules: Ruleset) -> str:
    rendered = (*REQUIRED, *kind_of(kind).templates)
    scopes = {name: scope_of(rules, name) for name in rendered}
    return digest_of(dict(templates), partial(shown_wording, scopes))


@cache
def _whole_digest(templates: Sources, *, text_calls: bool) -> str:
    return digest_of(dict(templates), partial(part_of_wording, text_calls=text_calls))


@cache
def protocol(tools_of: str = "march+heights") -> str:
    """The digest of the harness's part in a model's turn, whatever the pack.

    It covers the tools' schemas, the limits, and the facts that templates get in a sample position.
    Add no later rule set to `tools_of`, or the prompts of earlier records would go unchecked.
    """
    rules = make_rules({"extends": tools_of})
    schemas = {name: schema(name, rules) for name in rules.tools}
    return fingerprint([PROTOCOL_VERSION, schemas, Limits().model_dump(), _sample_facts()])


def _sample_facts() -> list[object]:
    board = parse_map("h_1,p,w,p,p,t\nb_1,f,p,p,m,p\nb_1,p,w,b_2,p,p\np,t,p,p,p,h_2")
    game = Game(new_state(board, make_rules({"starting_gold": 1000}), fog=True))
    for turn in ({"S": (0, 1), "K": (0, 2)}, {"A": (3, 2)}):
        for kind, tile in turn.items():
            game.play(Action("create_unit", target=tile, choice=kind), SeededDice(0))
        game.play(END_TURN, SeededDice(0))
    facts = GameFacts(game.view(1))
    units = [
        [unit.name, rectangles(unit.destinations), [(o.tools, o.stands) for o in unit.options]]
        for unit in facts.units
    ]
    return [
        facts.terrain,
        rectangles(facts.in_sight),
        [each.at for each in facts.structures],
        units,
    ]
