"""Events in words, for a spectator. Units are named as on the drawn board: type, then seat."""

from tactics_engine import Ruleset
from tactics_engine import events as ev
from tactics_engine.grid import Point
from tactics_engine.state import UnitRef


def describe(event: ev.Event, rules: Ruleset) -> str | None:
    def who(unit: UnitRef | None) -> str:
        return rules.units[unit.kind].name if unit else "something"

    def where(point: Point | None) -> str:
        return f"({point[0]},{point[1]})" if point else "somewhere"

    match event:
        case ev.Built():
            return f"builds {who(event.unit)} at {where(event.at)}"
        case ev.Moved():
            return f"{who(event.unit)} moves {where(event.start)} to {where(event.end)}"
        case ev.Ambushed():
            return f"is ambushed by {who(event.by)} at {where(event.at)}"
        case ev.Attacked():
            counter = f" and takes {event.counter}" if event.counter else ""
            evaded = " and evades" if event.evaded else ""
            return f"{who(event.unit)} hits {who(event.target)} for {event.damage}{counter}{evaded}"
        case ev.Died():
            return f"player {event.unit.owner}'s {who(event.unit)} dies"
        case ev.UsedAbility():
            return f"{who(event.unit)} uses {event.ability} on {who(event.target)}"
        case ev.Waited():
            return f"{who(event.unit)} waits"
        case ev.Seized():
            prize = f"the {rules.structures[event.structure].name} at {where(event.at)}"
            verb = f"captures {prize}" if event.captured else f"seizes {prize}, {event.hp} HP left"
            return f"{who(event.unit)} {verb}"
        case ev.Eliminated():
            return f"player {event.seat} is out"
    return None
