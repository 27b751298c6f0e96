"""The texts around the board in a game: the status line, a model's progress, menus and the log."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from llm_arena.game.outcome import Adjudication
from llm_arena.game.seat import SeenStep
from llm_arena.support.text import abbreviated, capital
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.story import tell
from llm_arena.ui.screens.menus import OrderMenu
from llm_arena.ui.screens.tiles import seat_style
from llm_arena.ui.terminal.progress import Meter
from tactics_engine import State, View
from tactics_engine.events import TurnStarted
from tactics_engine.state import NOBODY

_SPINNER = "|/-\\"
_NAME_CHARACTERS = 14


def badge(seat: int, names: Sequence[str]) -> Text:
    """A player's seat and name, in the seat's colour."""
    if seat == NOBODY:
        return Text(" All players ", seat_style(seat))
    name = Text(abbreviated(names, _NAME_CHARACTERS)[seat - 1])
    return Text.assemble(f" P{seat} ", name, " ", style=seat_style(seat))


def turn_of(state: State) -> str:
    limit = state.max_turns
    return f"Turn {min(state.turn + 1, limit)}/{limit}" if limit else f"Turn {state.turn + 1}"


def standing(view: View, names: Sequence[str], adjudication: Adjudication) -> Text:
    """The status line: the player, the turn, what it has to spend, its income and its score."""
    score, gold = adjudication.score(view.position, view.seat), view.gold(view.seat)
    earns = view.rules.has_income
    return Text.assemble(
        badge(view.seat, names),
        f" {turn_of(view.position)} ",
        (f" {capital(view.rules.currency)} {gold} " if earns or gold else "", "bold"),
        f"(+{view.income}) " if earns else "",
        f" Score {float(score):.0f}",
    )


def thinking(meter: Meter) -> str:
    """A spinner and a timer for the player who is thinking, or "" if nobody is."""
    if not meter.thinker:
        return ""
    minutes, seconds = divmod(int(meter.seconds), 60)
    spinner = _SPINNER[int(meter.seconds * 4) % len(_SPINNER)]
    trouble = f" ({meter.trouble})" if meter.trouble else ""
    return f"{spinner} {minutes}:{seconds:02} {meter.thinker} is thinking{trouble}"


def menu_lines(menu: OrderMenu) -> list[Text]:
    return [
        Text(f"{'>' if each is menu.choice else ' '} {each.label}", "" if each.available else "dim")
        for each in menu.choices
    ]


def log(steps: Iterable[SeenStep], names: Sequence[str]) -> Text:
    """The events that a player has seen, a line each, with its own actions dimmed."""
    lines, latest = [], ""
    for events, view, phase in steps:
        scene = Scene.of(view)
        if latest != (latest := phase) and phase:
            lines.append(Text(f"All players: {phase}", "bold"))
        for event in events:
            if isinstance(event, TurnStarted):
                lines.append(Text.assemble(f"Turn {event.turn + 1} ", badge(event.seat, names)))
            own = getattr(getattr(event, "unit", None), "owner", None) == view.seat and not phase
            told = tell([event], scene, scene.full_title)
            lines += [Text(line, "dim" if own else "") for line in told]
    return Text("\n").join(lines)
