"""The legal calls with facts about each, for a pack to word as a constrained model's choices."""

from dataclasses import dataclass

from llm_arena.game.messages import ToolCall
from llm_arena.game.turns.calls import to_call
from llm_arena.game.turns.tools import field_types
from llm_arena.prompting.facts import GameFacts, UnitFacts
from tactics_engine import Action, View
from tactics_engine.grid import Point, distance
from tactics_engine.view import Structure


@dataclass(frozen=True)
class WordedCall:
    call: ToolCall
    tool: str
    unit: UnitFacts | None
    unit_type: str | None  # of a unit to build
    target: UnitFacts | None
    to: Point | None
    direction: str | None  # to face
    structure: Structure | None  # one that the unit would stand on and could seize
    reaches: list[UnitFacts]  # the enemies that it could attack after this move
    nearer: int  # steps by which this move nears the closest enemy HQ, as the crow flies


def choices(view: View, game: GameFacts) -> list[WordedCall]:
    units = {unit.at: unit for unit in (*game.units, *game.allies, *game.enemies)}
    side = view.position.teams[view.seat]
    seizable = {each.at: each for each in game.structures if each.owner not in side}
    hqs = [each.at for each in seizable.values() if each.kind == "h" and each.owner]

    def from_hq(point: Point) -> int:
        return min((distance(point, hq) for hq in hqs), default=0)

    def choice(action: Action) -> WordedCall:
        kind, source, target, chosen = action
        unit = units[source] if source else None
        to = target if "x" in dict(field_types(kind)) else None
        stand = to or source
        attacks = [each for each in unit.options if "attack" in each.tools] if unit else []
        names = {each.target for each in attacks if stand in each.stands}
        return WordedCall(
            call=to_call(view, action),
            tool=kind,
            unit=unit,
            unit_type=None if source else chosen,
            target=units[target] if target and not to else None,
            to=to,
            direction=chosen if source else None,
            structure=seizable.get(stand) if stand else None,
            reaches=[enemy for enemy in game.enemies if enemy.name in names],
            nearer=from_hq(source) - from_hq(to) if source and to else 0,
        )

    return [choice(action) for action in view.legal_actions() if action.kind in view.rules.tools]
