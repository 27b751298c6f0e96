"""One game's rows in every table, and its examples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from llm_arena.game.ending import ONE_TURN
from llm_arena.game.entries import ActionEntry, CallEntry, PlayEntry, ResultEntry
from llm_arena.game.messages import ToolCall
from llm_arena.game.turns.tools import parse
from llm_arena.prompting.folders import make_pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.prompting.variant_check import check_variant
from llm_arena.records.tally import Tally
from llm_arena.records.transcript import TRANSCRIPT, SeatTurn, read_transcript
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.judgements import DECIDED
from llm_arena.results.export.chat import examples
from llm_arena.results.export.columns import COUNTS, TABLES
from llm_arena.results.export.course import Course
from llm_arena.results.ratings.gather import Found
from llm_arena.support.errors import InputError, MismatchError
from tactics_engine.ruleset import CLASSIC

CHAT = "chat"
Row = dict[str, Any]
Refusals = Literal["any", "none", "some"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which seats and turns to export, and with what pack."""

    players: frozenset[str]  # empty for all
    winners: bool
    refusals: Refusals
    max_loss: float | None
    pack: str  # for the examples of players that had no prompts
    templates: dict[str, str]

    def seats(self, game: Found) -> list[int]:
        return [seat for seat in range(1, len(game.labels) + 1) if self._takes_seat(game, seat)]

    def _takes_seat(self, game: Found, seat: int) -> bool:
        player = game.summary.players[seat - 1]
        named = not self.players or bool(self.players & {player.name, game.labels[seat - 1]})
        return (
            named
            and player.traits.is_competitor
            and (not self.winners or seat in game.summary.winners)
        )

    def takes(self, tally: Tally) -> bool:
        return self.refusals == "any" or bool(tally.faults) == (self.refusals == "some")

    def takes_loss(self, turn: Row) -> bool:
        """A turn in a lost game gives little away however badly it is played."""
        if self.max_loss is None:
            return True
        if turn["loss"] is None or turn["loss"] > self.max_loss:
            return False
        if not turn["open"] and turn["true_chance"] < DECIDED:
            return False
        # Nor is a turn good that kept within the limit only by having so little to lose.
        return bool(turn["before"] >= max(DECIDED, 2 * turn["loss"]))


def game_rows(selection: Selection, game: Found) -> dict[str, list[Row]]:
    path = game.folder / TRANSCRIPT
    try:
        return _rows(selection, game)
    except (LookupError, TypeError, ValueError, MismatchError) as error:
        raise InputError(f"{path} is damaged. `llm-arena verify` shows where.") from error


def _rows(selection: Selection, game: Found) -> dict[str, list[Row]]:
    transcript = read_transcript(game.folder / TRANSCRIPT)
    header, turns, key = transcript.header, transcript.turns(), game.summary.id
    seats = selection.seats(game)
    file = GameFile.of_found(game)
    course = Course(transcript, file)
    wanted = [
        turn.seat in seats
        and selection.takes(Tally.of(turn.entries))
        and selection.takes_loss(course.facts(turn))
        for turn in turns
    ]
    rows: dict[str, list[Row]] = {name: [] for name in (*TABLES, CHAT)}

    def who(seat: int) -> Row:
        return {"game_id": key, "seat": seat, "player": game.labels[seat - 1]}

    rows["games"] = [
        who(seat) | {"pair_id": file.pair_id} | _seat_facts(game, seat) | course.ending(seat)
        for seat in seats
        if selection.takes(game.summary.tallies[seat - 1])
    ]
    calls_before = 0
    for turn, is_wanted in zip(turns, wanted, strict=True):
        if is_wanted:
            place, calls = (
                who(turn.seat) | {"turn": turn.turn, "ply": turn.ply},
                list(_calls(turn, calls_before)),
            )
            ending = {
                "ended_by": turn.ended_by,
                "notes": _notes(calls, header.limits.notes_characters),
            }
            rows["turns"].append(
                place | _counts(Tally.of(turn.entries)) | ending | course.facts(turn)
            )
            rows["events"] += [place | event for event in course.events(turn)]
            rows["calls"] += [place | call for call in calls]
        calls_before += len(turn.of(CallEntry))
    pack = make_pack(selection.pack, selection.templates)
    start = header.opening()
    prompter = Prompter(pack, header.limits, header.adjudication, symmetry=start.board.symmetry())
    check_variant(pack, prompter, start)
    results = {seat: _seat_facts(game, seat)["result"] for seat in seats}
    rows[CHAT] = [
        who(turn.seat)
        | {
            "turn": turn.turn,
            "ply": turn.ply,
            "pair_id": file.pair_id,
            "result": results[turn.seat],
        }
        | {name: course.facts(turn)[name] for name in ("loss", "before", "weight")}
        | example
        for turn, example in examples(header, turns, prompter, wanted)
    ]
    return rows


def _seat_facts(game: Found, seat: int) -> Row:
    summary = game.summary
    player = summary.players[seat - 1]
    side = next(n for n, seats in enumerate(summary.sides) if seat in seats)
    others = [name for n, name in enumerate(game.labels, 1) if n not in summary.sides[side]]
    return {
        "player_fingerprint": player.fingerprint,
        **player.model_dump(include={"kind", "model", "pack"}),
        "opponents": " + ".join(dict.fromkeys(others)),
        "result": None if summary.reason == ONE_TURN else summary.result(side),
        "place": None if summary.reason == ONE_TURN else summary.places[side],
        "margin": summary.margin and (-summary.margin if side else summary.margin),
        "rated": not game.excluded and not summary.is_single_turn,
        **summary.model_dump(
            include={"reason", "turns", "fingerprint", "conditions", "map", "goal", "began"}
        ),
        "theme": game.puzzle and game.puzzle.theme,
        "length": game.puzzle.grade if game.puzzle and summary.goal else None,
        "seed": summary.seed if abs(summary.seed) < 2**63 else None,
        **_counts(summary.tallies[seat - 1]),
        "dir": str(game.folder),
    }


def _counts(tally: Tally) -> Row:
    return {name: getattr(tally, name) for name in COUNTS} | {"faults": tally.faults.total()}


def _calls(turn: SeatTurn, number: int) -> Iterator[Row]:
    row: Row = {}
    reply = None
    for entry in turn.entries:
        match entry:
            case PlayEntry():
                reply = 0 if reply is None else reply + 1
            case CallEntry():
                row = {"call": number, "reply": reply, "tool": entry.name, "action": None}
                row["arguments"], number = entry.arguments, number + 1
            case ActionEntry() if not entry.forced_by:
                row["action"] = entry.index
            case ResultEntry():
                verdict = {"status": entry.status, "code": entry.code}
                yield row | verdict | {"slips": len(entry.slips)}


def _notes(calls: list[Row], most: int) -> str | None:
    endings = (c for c in calls if c["tool"] == "end_turn" and c["status"] in ("accepted", "held"))
    written = [ToolCall(name="end_turn", arguments=call["arguments"]) for call in endings]
    notes = parse(written[-1], ["end_turn"], CLASSIC).values.get("notes") if written else None
    return notes[:most] if notes else None
