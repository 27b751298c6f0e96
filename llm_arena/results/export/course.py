"""The course of one game, for the tables: what each turn left, its events and its review."""

import json
from collections import Counter, defaultdict
from typing import Any

from llm_arena.game.entries import ActionEntry
from llm_arena.game.outcome import material
from llm_arena.records.transcript import SeatTurn, Transcript
from llm_arena.results.analysis.caches import fullest, read_analyses
from llm_arena.results.analysis.games import GameFile, Record
from llm_arena.results.analysis.habits import HABITS, count_habits
from llm_arena.results.analysis.judgements import CAUSES, loss_sample
from llm_arena.results.export.columns import JUDGED
from llm_arena.results.stats.rates import pooled
from tactics_engine import State
from tactics_engine import events as ev
from tactics_engine.dice import LoadedDice
from tactics_engine.mechanic import JointStage
from tactics_engine.state import NOBODY
from tactics_engine.step import perform_in_stages
from tactics_engine.structures import income

Row = dict[str, Any]
_AMOUNTS = ("damage", "healed", "gold", "hp")  # the first that an event has is its `amount`


class Course:
    """Plays a game once, and then gives the columns that follow from its positions."""

    def __init__(self, transcript: Transcript, file: GameFile) -> None:
        record, cached = Record.of(transcript), fullest(read_analyses(file))
        self._judged = {each.ply: each for each in (cached.turns if cached else ())}
        self._effort = cached.effort if cached else None
        self._habits: defaultdict[int, Counter[str]] = defaultdict(Counter)
        seats = count_habits(record)
        self._lacking = seats[0].lacking
        for habits in seats:
            for finding in habits.findings:
                self._habits[finding.ply][finding.habit] += finding.count
        self._adjudication, self._state = record.adjudication, record.start.copy()
        self._figures: dict[int, Row] = {}
        self._events: defaultdict[int, list[Row]] = defaultdict(list)
        self._count = 0
        self._latest: dict[int, Row] = {}  # each seat's figures of its latest turn
        for ply, entries in enumerate(record.turns()):
            self._play(entries, ply)

    def _play(self, entries: list[ActionEntry], ply: int) -> None:
        state, seat = self._state, entries[0].seat
        figures = self._figures[ply] = self._latest[seat] = {"kills": 0, "captures": 0}
        for entry in entries:
            is_ending = entry.action.kind in ("end_turn", "resign")
            if is_ending:  # before the next turn's start changes anything
                figures |= _standing(state, seat)
            for stage in perform_in_stages(state, entry.action, LoadedDice(entry.rolls)):
                self._credit(stage, _actor(stage) if isinstance(stage, JointStage) else seat)
                for event in stage:
                    row = {"event": self._count, "action": entry.index} | _event(event.to_dict())
                    self._events[ply].append(row)
                    self._count += 1
        if not is_ending:
            figures |= _standing(state, seat)

    def _credit(self, events: list[ev.Event], seat: int) -> None:
        """Count kills and captures in the latest turn of the seat whose doing they are."""
        if (figures := self._latest.get(seat)) is None:
            return
        for event in events:
            if isinstance(event, ev.Died):
                figures["kills"] += event.unit.owner not in self._state.teams[seat]
            elif isinstance(event, ev.Seized):
                figures["captures"] += event.captured and event.unit.owner == seat

    def facts(self, turn: SeatTurn) -> Row:
        judged, habits = self._judged.get(turn.ply), self._habits[turn.ply]
        review = judged.figures if judged else dict.fromkeys(JUDGED)
        review |= {f"loss_{cause}": judged and judged.causes.get(cause, 0.0) for cause in CAUSES}
        counts = {habit: None if habit in self._lacking else habits[habit] for habit in HABITS}
        return self._figures[turn.ply] | counts | review

    def events(self, turn: SeatTurn) -> list[Row]:
        return self._events[turn.ply]

    def ending(self, seat: int) -> Row:
        sample = loss_sample([[each for each in self._judged.values() if each.seat == seat]])
        return {
            "score": round(float(self._adjudication.score(self._state, seat)), 2),
            "loss": round(pooled(sample), 2) if sample else None,
            "effort": self._effort,
        }


def _actor(stage: JointStage) -> int:
    """The owner of the unit that strikes or seizes in a stage, if one does."""
    acts = (event for event in stage if isinstance(event, ev.Attacked | ev.Seized))
    return next((event.unit.owner for event in acts if event.unit), NOBODY)


def _standing(state: State, seat: int) -> Row:
    worth = round(float(material(state, seat)), 2)
    earns = income(state, seat) if state.rules.has_income else 0
    return {"gold": state.gold[seat], "income": earns, "material": worth}


def _event(fields: dict[str, Any]) -> Row:
    row = {"type": fields.pop("type"), "details": json.dumps(fields)}
    for name, unit in (("unit", fields.get("unit")), ("target", fields.get("target"))):
        row[name] = unit and f"{unit['kind']}{unit['number']}"
        row[f"{name}_seat"] = unit and unit["owner"]
    row["x"], row["y"] = fields.get("at") or fields.get("end") or (None, None)
    return row | {"amount": next((fields[key] for key in _AMOUNTS if key in fields), None)}
