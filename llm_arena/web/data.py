"""A reviewed game as the JSON that the page reads. Texts are stored once, and given by number."""

from typing import Any

from llm_arena.match.outcome import material
from llm_arena.review.moments import Exchange, Moment, Review, Talk
from llm_arena.review.scene import SPECTATOR, TERRAIN_NAMES
from llm_arena.text import plain
from llm_arena.web.frames import frames
from tactics_engine.board import HEIGHTS
from tactics_engine.ruleset import StructureType
from tactics_engine.units import UnitType


def page_data(review: Review) -> dict[str, Any]:
    start, book = review.start, _Book()
    kinds: list[UnitType | StructureType] = [*start.rules.unit_types, *start.rules.structure_types]
    viewers = [SPECTATOR, *start.seats]
    return {
        "players": [
            {"name": name, "detail": detail}
            for name, detail in zip(review.names, review.details, strict=True)
        ],
        "terrain": start.board.rows(),
        "heights": start.board.height_rows() if HEIGHTS in start.rules.features else None,
        "terrainNames": TERRAIN_NAMES,
        "kinds": {kind.code: {"name": kind.name, "health": kind.health} for kind in kinds},
        "maxTurns": start.max_turns,
        "steps": [book.step(moment) for moment in review.moments],
        "views": [frames(review, viewer, book.text) for viewer in viewers],
        "material": _material(review),
        "exchanges": book.exchanges,
        "talks": book.talks,
        "texts": [plain(text, keep="\n\t") for text in book.texts],
    }


def _material(review: Review) -> list[list[int]]:
    """A row of the step and each seat's material, wherever that changes."""
    rows: list[list[int]] = []
    health = None
    for step, moment in enumerate(review.moments):
        state = moment.state
        if health != (health := {unit[:3]: unit.hp for unit in state.units.values()}):
            rows.append([step, *(round(material(state, seat)) for seat in state.seats)])
    return rows


class _Book:
    def __init__(self) -> None:
        self.texts: dict[str, int] = {"": 0}  # number 0 is false in JavaScript, like its text
        self.talks: list[dict[str, Any]] = []
        self.exchanges: list[dict[str, Any]] = []
        self._talk: Talk | None = None
        self._exchange: Exchange | None = None

    def text(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def step(self, moment: Moment) -> list[Any]:
        call, exchange = moment.call, moment.exchange
        if exchange and exchange is not self._exchange:
            self._add_exchange(exchange, moment)
        return [
            moment.seat,
            moment.turn + 1,
            self.text(moment.label),
            self.text("" if moment.status in ("accepted", "start") else moment.verdict),
            int(moment.is_fault),
            self.text(call.written if call else ""),
            self.text(moment.result),
            len(self.exchanges) - 1 if exchange else None,
        ]

    def _add_exchange(self, exchange: Exchange, moment: Moment) -> None:
        talk, self._exchange = exchange.talk, exchange
        if talk is not self._talk:
            self._talk = talk
            messages = [[role, self.text(text)] for role, text in talk.messages]
            self.talks.append({"messages": messages, "notes": self.text(talk.notes)})
        self.exchanges.append(
            {
                "talk": len(self.talks) - 1,
                "length": exchange.length,
                "question": self.text(exchange.question or ""),
                "thinking": self.text(exchange.reply.thinking),
                "said": self.text(exchange.reply.text),
                "usage": self.text(exchange.usage),
                "spent": [self.text(str(each)) for each in moment.spent],
            }
        )
