"""Translating between tool calls, which name units, and actions, which name tiles."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from llm_arena.game.entries import Status
from llm_arena.game.messages import ToolCall
from llm_arena.game.turns.tools import ParsedCall, field_types
from tactics_engine import Action, IllegalActionError, View
from tactics_engine.events import Event
from tactics_engine.forecasts import Forecast
from tactics_engine.grid import Point
from tactics_engine.refusals import Code, Refusal
from tactics_engine.threats import Threats
from tactics_engine.units import READY, Unit

QUESTIONS = ("forecast", "threats")


@dataclass(frozen=True)
class CallResult:
    """What came of one call. Prompt packs and screens put it into words."""

    call: ParsedCall
    status: Status
    code: str | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    forecast: Forecast | None = None
    threats: Threats | None = None


def accepted(call: ParsedCall, told: tuple[Event, ...]) -> CallResult:
    # What follows the end of a turn is news for the next one.
    return CallResult(call, "accepted", events=() if call.tool == "end_turn" else told)


def refused(call: ParsedCall, refusal: Refusal) -> CallResult:
    return CallResult(call, "refused", refusal.code.value, refusal.facts)


def named(view: View, name: str) -> Unit | None:
    return next((u for u in view.position.units.values() if view.name(u) == name), None)


def to_action(view: View, call: ParsedCall) -> Action | Refusal:
    """The legal action that a well-formed call orders, or why there is none."""
    places = _places(view, call)
    if isinstance(places, Refusal):
        return places
    target = places.get("target") or places.get("tile")
    choice = call.values.get("unit_type", call.values.get("direction"))
    action = Action(call.tool, places.get("unit"), target, choice)
    return view.check(action) or action


def answer(view: View, call: ParsedCall) -> CallResult:
    """The result of a call that only reads."""
    if call.tool == "threats":
        return CallResult(call, "answered", threats=view.threat_masks())
    places = _places(view, call)
    if isinstance(places, Refusal):
        return refused(call, places)
    try:
        forecast = view.forecast(places["unit"], places["tile"], places["target"])
    except IllegalActionError as error:
        return refused(call, error.refusal)
    return CallResult(call, "answered", forecast=forecast)


def _places(view: View, call: ParsedCall) -> dict[str, Point] | Refusal:
    places = {}
    for key, code in (("unit", Code.UNKNOWN_UNIT), ("target", Code.UNKNOWN_TARGET)):
        if key in call.values:
            unit = named(view, call.values[key])
            if unit is None:
                return Refusal(code)
            places[key] = unit.at
    if "x" in call.values:
        places["tile"] = (call.values["x"], call.values["y"])
    return places


def to_call(view: View, action: Action) -> ToolCall:
    """The call that orders a legal action."""
    return ToolCall(name=action.kind, arguments=arguments(view, action))


def arguments(view: View, action: Action) -> str:
    """The arguments of the call that orders a legal action, as JSON."""
    return json.dumps(field_values(view, action))


def field_values(view: View, action: Action) -> dict[str, Any]:
    values: dict[str, Any] = {"unit_type": action.choice, "direction": action.choice, "notes": ""}
    if action.target:
        values["x"], values["y"] = action.target
    for key, point in (("unit", action.source), ("target", action.target)):
        if point and (unit := view.unit_at(point)):
            values[key] = view.name(unit)
    return {key: values[key] for key, _ in field_types(action.kind)}


def can_act(view: View) -> bool:
    """Whether the player has anything to do but wait, end its turn or resign."""
    return view.to_move and bool(view.builds() or active_units(view) or view.type_actions())


def active_units(view: View) -> list[Unit]:
    """The player's units that can still do something."""
    return [
        unit
        for unit in view.own_units
        if unit.phase is READY
        and (masks := view.masks(unit))
        and (unit.hasted or masks.keys() - view.rules.idle_kinds)
    ]
