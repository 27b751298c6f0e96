"""A transcript, cut into the turns of its seats."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from llm_arena.records.journal import Entry
from llm_arena.runs.tally import Tally


@dataclass
class SeatTurn:
    seat: int
    turn: int
    entries: list[Entry] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    def of(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry["type"] == kind]

    @property
    def ended_by(self) -> str | None:
        """Why the harness ended it, if the player did not."""
        return next(filter(None, (action["forced_by"] for action in self.of("action"))), None)


def split_turns(entries: Iterable[Entry]) -> list[SeatTurn]:
    turns: list[SeatTurn] = []
    for entry in entries:
        if entry["type"] == "turn":
            turns.append(SeatTurn(entry["seat"], entry["turn"]))
        elif turns and entry.get("seat") == turns[-1].seat:
            turns[-1].entries.append(entry)
            turns[-1].tally.add(entry)
    return turns
