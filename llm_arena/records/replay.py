"""`replay.json`: the starting position, and each action with its rolls and outcome.

Upstream's replays are opened here too, so that the commands need not tell the two apart.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, StrictBool, StrictInt

from llm_arena.game.difference import entry_difference
from llm_arena.game.ending import Referee
from llm_arena.game.entries import ActionEntry, EndEntry, Entry
from llm_arena.game.lead_in import NO_LEAD_IN, LeadIn
from llm_arena.game.outcome import Adjudication, Outcome
from llm_arena.game.settling import SettleRule
from llm_arena.game.turns.turn import Limits
from llm_arena.players.kinds import kind_of
from llm_arena.records.header import Header
from llm_arena.records.migrations import REPLAY_FORMAT, current_version, migrate
from llm_arena.records.private import records_of, refuse_if_elsewhere
from llm_arena.records.transcript import TRANSCRIPT, parse_entry
from llm_arena.records.upstream import replays as upstream
from llm_arena.records.upstream.saves import is_upstream_save
from llm_arena.support.errors import InputError, MismatchError
from llm_arena.support.files import errors_with_path, read_json
from tactics_engine import EngineError, Game, State, load_state
from tactics_engine.dice import LoadedDice
from tactics_engine.game import Step
from tactics_engine.saves import SAVE_FORMAT

REPLAY = "replay.json"
PAGE = "replay.html"  # which can be made again from the records


class ReplayPlayer(BaseModel):
    name: str
    kind: str
    model: str
    fingerprint: str | None  # None where a migration could not work it out
    constrained: bool


class ReplayHead(BaseModel):
    """All that one of our replays holds but its actions."""

    format: str = REPLAY_FORMAT
    version: int = current_version(REPLAY_FORMAT)
    game: str
    fingerprint: str
    map: str
    seed: StrictInt
    limits: Limits
    adjudication: Adjudication
    players: list[ReplayPlayer]
    result: dict[str, Any] | None
    start: dict[str, Any]
    lead_in: LeadIn = Field(default=NO_LEAD_IN, exclude_if=lambda lead_in: not lead_in)
    one_turn: StrictBool = Field(default=False, exclude_if=lambda one_turn: not one_turn)
    settle: SettleRule | None = Field(default=None, exclude_if=lambda settle: not settle)


class ReplayBuilder:
    """Works out a replay from entries, as they are written or read."""

    def __init__(self, header: Header, entries: Iterable[Entry] = ()) -> None:
        self.actions: list[str] = []  # as JSON
        self._header = header
        self._latest: list[tuple[str, object]] = []  # each action's kind and target
        self._end: EndEntry | None = None
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, EndEntry):
            self._end = entry
        elif isinstance(entry, ActionEntry):
            kind, source, target, _ = entry.action
            if kind == "cancel" and self._latest[-1:] == [("move", source)]:
                self.actions.pop(), self._latest.pop()  # as the engine drops it from its history
            else:
                self.actions.append(json.dumps(_without(entry.to_dict(), "type", "index")))
                self._latest.append((kind, target))

    def head(self) -> ReplayHead:
        facts = self._header.model_dump(
            include=set(ReplayHead.model_fields) - {"format", "version"}
        )
        return ReplayHead(
            **facts, result=_without(self._end.to_dict(), "type") if self._end else None
        )

    def text(self) -> str:
        """The file, with one action to a line so that two replays can be compared with `diff`."""
        head = self.head().model_dump().items()
        fields = "".join(f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in head)
        lines = ",\n".join(self.actions)
        return f'{{\n{fields}"actions": [\n{lines}\n]\n}}\n'


def _without(fields: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


@dataclass(kw_only=True)
class Replay:
    """An opened replay, ours or upstream's."""

    path: Path
    data: dict[str, Any]  # as stored
    head: ReplayHead | None = None  # None for upstream's
    actions: list[ActionEntry] = field(default_factory=list)  # of ours

    @property
    def map_name(self) -> str:
        if self.head:
            return self.head.map or "unnamed"
        return Path(str(self._upstream_info.get("map_file") or "unnamed")).stem

    @property
    def seed(self) -> int | None:
        seed = self.head.seed if self.head else self._upstream_info.get("seed")
        return seed if isinstance(seed, int) else None

    @property
    def adjudication(self) -> Adjudication:
        return self.head.adjudication if self.head else Adjudication()

    @property
    def lead_in(self) -> LeadIn:
        return self.head.lead_in if self.head else NO_LEAD_IN

    @cached_property
    def forced_by(self) -> dict[int, str]:
        """For each action that the harness took, why."""
        return {each.index: each.forced_by for each in self.actions if each.forced_by}

    @property
    def has_guests(self) -> bool:
        return bool(self.head and any(kind_of(each.kind).is_guest for each in self.head.players))

    def names(self, seats: int) -> list[str]:
        listed = self.data["players"] if self.head else self._upstream_info.get("player_configs")
        listed = listed or [{}] * seats
        if not isinstance(listed, list) or [type(each) for each in listed] != [dict] * seats:
            raise InputError(f"{self.path} is damaged: its players do not match its {seats} seats.")
        return [str(each.get("name") or f"Player {n}") for n, each in enumerate(listed, 1)]

    def keep_secret(self) -> None:
        """Refuse to show a game that a person or an agent has yet to finish."""
        if self.head and self.has_guests and not self.head.result:
            raise still_being_played()

    def positions(self) -> Iterator[Game]:
        """One Game, yielded before each action and after the last. Raises MismatchError."""
        if self.head is None:
            yield from upstream.play_back(self.path, self.data)
            return
        with errors_with_path(self.path):
            start = load_state(self.head.start)
        game, referee = self.lead_in.game(start), self._referee(start)
        for entry in self.actions:
            yield game
            if not game.state.result and referee.outcome(game, self.forced_by):
                raise MismatchError(f"action {entry.index}: the game has ended before it.")
            play_recorded(game, entry)
        yield game

    def outcome(self, game: Game) -> Outcome | None:
        """How the game came out, if it is over at that one of its `positions`."""
        return self._referee(game.start).outcome(game, self.forced_by)

    def _referee(self, start: State) -> Referee:
        if (head := self.head) is None:
            return Referee(start, None)
        return Referee(start, head.adjudication, one_turn=head.one_turn, settle=head.settle)

    def game_before(self, action: int | None) -> Game:
        """The game before that action, or without one where an unfinished record stops."""
        for index, game in enumerate(self.positions()):
            if index == action and not game.state.result:
                return game
        if action is None and not game.state.result:
            return game
        last = index - bool(game.state.result)
        problem = ", whose game is over" if action is None else f", not {action}"
        raise InputError(f"--at takes 0 to {last} for {self.path}{problem}.")

    @property
    def _upstream_info(self) -> dict[str, Any]:
        info = self.data["game_info"]
        return info if isinstance(info, dict) else {}


def read_replay(path: Path) -> Replay:
    """Open a replay. A match's folder or transcript stands for the replay that it has."""
    path = path.parent if path.name == TRANSCRIPT else path
    refuse_if_elsewhere(path)
    path = records_of(path) / REPLAY if path.is_dir() else path
    return parse_replay(path, read_json(path))


def parse_replay(path: Path, data: dict[str, Any]) -> Replay:
    if data.get("format") != REPLAY_FORMAT:
        if "game_info" in data:
            return Replay(path=path, data=data)
        if is_save(data):
            raise InputError(
                f"{path} is a save, which holds no actions. `llm-arena match --from` plays on "
                "from it."
            )
        raise InputError(f"{path} is not a replay. Give a match's {REPLAY}, or one of upstream's.")
    with errors_with_path(path):
        head = ReplayHead.model_validate(migrate(path, REPLAY_FORMAT, data))
    if not isinstance(data.get("actions"), list):
        raise InputError(f"{path} has no list of actions.")
    replay = Replay(path=path, data=data, head=head)
    for index, fields in enumerate(data["actions"]):
        try:
            entry = parse_entry({**fields, "type": "action", "index": index}, len(head.players))
        except (TypeError, ValueError) as error:
            raise MismatchError(f"{path}: action {index} is not a well-formed action.") from error
        assert isinstance(entry, ActionEntry)
        replay.actions.append(entry)
    return replay


def is_save(data: dict[str, Any]) -> bool:
    """Whether the JSON is a save, ours or upstream's."""
    return data.get("format") == SAVE_FORMAT or is_upstream_save(data)


def play_recorded(game: Game, entry: ActionEntry) -> Step:
    """Play one recorded action. Raises MismatchError unless it has its recorded outcome."""
    try:
        step = game.play(entry.action, LoadedDice(entry.rolls))
    except EngineError as error:
        raise MismatchError(f"action {entry.index}: {error}.") from error
    if difference := entry_difference(entry, ActionEntry.of(entry.index, step, entry.forced_by)):
        raise MismatchError(f"{difference}.")
    return step


def still_being_played() -> InputError:
    return InputError(
        "That game is still being played, and this would show what its players may not know. "
        "Finish it with `llm-arena resume`, or add --reveal."
    )
