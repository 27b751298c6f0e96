"""Whether a pack tells a model what a variant or a bot's odds need it to know.

A pack that replaces whole templates can leave that out unawares. Each check changes one fact, and
the text must change with it.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from llm_arena.game.turns.calls import CallResult
from llm_arena.game.turns.tools import ParsedCall
from llm_arena.prompting.checks import blocks_of
from llm_arena.prompting.packs import Pack, PackError
from llm_arena.prompting.prompter import Prompter
from tactics_engine import State, View
from tactics_engine.forecasts import AttackOutcome, Forecast
from tactics_engine.grid import tiles_in
from tactics_engine.units import Unit
from tactics_engine.view import view_of


def check_variant(pack: Pack, prompter: Prompter, start: State) -> None:
    """Raises PackError. A pack that empties the block `variant` means to keep quiet, and may."""
    if not start.rules.mechanics:
        return
    view = view_of(start, 1)
    if rule := _unstated_rule(prompter, view):
        if "variant" not in blocks_of(pack.sources, "system.jinja"):
            raise PackError(
                f"{pack.name}/system.jinja does not state the rule {rule}. Add "
                '{% include "variant.jinja" %}, in a pack that extends standard.'
            )
    elif fact := _unshown_fact(prompter, view):
        raise PackError(
            f"The pack {pack.name} does not show {fact}, which these rules need. Compare its own "
            "templates with those of standard, or override only their blocks."
        )


def _unstated_rule(prompter: Prompter, view: View) -> str | None:
    rules, stated = view.rules, prompter.system(view)
    for mechanic in rules.mechanics:
        others = replace(rules, mechanics=tuple(m for m in rules.mechanics if m is not mechanic))
        applies = len(view.position.seats) > 2 or not mechanic.overrides("on_elimination")
        if applies and prompter.system(View(1, replace(view.position, rules=others))) == stated:
            return mechanic.name
    return None


def _unshown_fact(prompter: Prompter, view: View) -> str | None:
    state, rules = view.position, view.rules
    for tool in rules.own_tools:
        try:
            prompter.tool(view, tool)
        except PackError:
            return f"what the tool {tool} does"
    tile, kind = tiles_in(state.holdings[1] or state.board.walkable)[0], rules.enabled_units[0]
    unit = Unit(1, kind, 1, tile, state.board.grid.points[tile], rules.units[kind].health)

    def message(shown: Unit | None, **changes: Any) -> str:
        position = replace(state.copy(), mover=2, **changes)
        if shown:
            position.place(shown)
        return prompter.turn(View(1, position), [])

    for name, tag in rules.tags.items():
        if not tag.is_transient and message(unit) == message(unit.tagged(name, tag.values[0])):
            return f"a unit's tag {name}"
    if state.board.levels and message(None) == message(None, board=replace(state.board, levels=())):
        return "the tiles' heights"
    if "comeback" in state.mechanic_data:
        raised = {**state.mechanic_data, "comeback": (99,) * len(state.teams)}
        if message(None) == message(None, mechanic_data=raised):
            return "the comeback bonus"
    if (rules.roller or rules.perilous) and _odds(prompter, view, 0) == _odds(prompter, view, 1):
        return "an attack's chance to kill"
    return None


def _odds(prompter: Prompter, view: View, left: int) -> list[str]:
    outcomes = (
        AttackOutcome(Fraction(1, 2), 0, 6 + left, 0, 9),
        AttackOutcome(Fraction(1, 2), 6, left, 0, 9),
    )
    call = ParsedCall("forecast", {"unit": "W1", "target": "eW1", "x": 0, "y": 0})
    return prompter.results(view, [CallResult(call, "answered", forecast=Forecast(outcomes, ()))])


def check_odds(pack: Pack, prompter: Prompter, start: State) -> None:
    """Raises PackError if a bot has odds, and neither the system prompt nor the turn says so."""

    def told(odds: dict[int, int]) -> tuple[str, str]:
        view = view_of(replace(start, odds=odds), 1)
        return prompter.system(view), prompter.turn(view, [])

    if told({}) == told({2: 150}):
        raise PackError(
            f"The pack {pack.name} does not say that a bot has odds. Show `player.odds` for "
            "each of `game.players`, as the block winning of standard/system.jinja does."
        )
