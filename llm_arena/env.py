"""`Env`: a game that the caller steps, with messages in the Chat Completions format."""

import json
import secrets
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, aclosing, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Self

from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic import BaseModel, InstanceOf

from llm_arena.game.entries import Entry, ReplyEntry, RequestEntry, ResultEntry
from llm_arena.game.messages import Reply, Request, ToolResult
from llm_arena.game.outcome import Adjudication
from llm_arena.players.kinds.outside import ExternalKind
from llm_arena.players.own import OwnPlayer
from llm_arena.players.spec import PlayerSpec
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.adapters.wire import parse_reply
from llm_arena.providers.base import Memory, Settings
from llm_arena.providers.client import ModelClient
from llm_arena.records.folder import claim_fresh, is_used
from llm_arena.records.header import Header
from llm_arena.records.recorder import NoRecorder, Recorder
from llm_arena.runs.episodes import position_header, positions_in, puzzle_header, rewards_of
from llm_arena.runs.match.agents import AgentPlayer
from llm_arena.runs.match.forks import SharedBudget, abandon, after_fork
from llm_arena.runs.match.lineup import (
    Connections,
    new_script,
    own_code,
    resolve,
)
from llm_arena.runs.match.preflight import check_players
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.spending.budget import Budget
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.support.arguments import (
    FilePath,
    Flag,
    NameOrFile,
    Number,
    Start,
    Teams,
    Text,
    WholeNumber,
    validated,
)
from llm_arena.support.errors import ErrorCode, InputError, PausedError, UnwritableError
from tactics_engine import View
from tactics_engine.errors import quote

Message = dict[str, Any]
Seats = Annotated[
    Sequence[str | InstanceOf[OwnPlayer] | None],
    'a list of players, with None for yours, such as [None, "bot:greedy"]',
]


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What one of the caller's seats is to answer. Once `done`, it is the last that was asked."""

    seat: int
    turn: int  # from 0
    action: int  # the number of the game's next action, as `at` takes it
    messages: list[Message]  # the system prompt, and this turn so far
    tools: list[Message]
    results: list[Message]  # of this seat's latest calls; `messages` lacks those that ended a turn
    refusals: dict[str, str]  # the codes of those that were refused, by their `tool_call_id`
    view: View  # what the seat knows, as data
    done: bool
    # For every seat: 1, 0 or -1, and 0 until done. In a position, the mover's is minus its loss.
    rewards: dict[int, float]
    reason: str | None  # how the game ended


class Env:
    """A game in which the caller plays the seats given as None, and the harness the others.

    Those seats get a model's prompts, tools, refusals and limits. The keywords are those of
    `play_match`, and a model's options `prompt`, `memory` and `name`. `budget` is for all games.

    A copy, by `copy` or `pickle`, is an independent game that writes no records.
    """

    @validated
    def __init__(
        self,
        players: Seats = (None,),
        *,
        puzzles: Flag = False,
        positions: Annotated[Flag | FilePath, "True, or the folder of a run of positions"] = False,
        prompt: NameOrFile = DEFAULT_PACK,
        memory: Annotated[Memory, "none, notes or recent"] = "notes",
        name: Text = ExternalKind.name,
        map: NameOrFile | None = None,
        seed: WholeNumber | None = None,
        fog: Flag | None = None,
        max_turns: WholeNumber | None = None,
        rules: NameOrFile | None = None,
        teams: Teams | None = None,
        budget: Number | None = None,
        start_from: Start | None = None,
        at: WholeNumber | None = None,
        out: FilePath | None = None,
    ) -> None:
        if None not in players:
            raise InputError('An Env needs a seat for you to play, as in [None, "bot:greedy"].')
        conditions = (map, fog, max_turns, rules, teams, budget, start_from, at)
        if puzzles and positions:
            raise InputError("Give either puzzles or positions.")
        is_game = not puzzles and not positions
        if not is_game and (len(players) > 1 or any(each is not None for each in conditions)):
            mode = "puzzles" if puzzles else "positions"
            raise InputError(f"Env({mode}=...) has its own positions and opponent. Drop the rest.")
        if len(players) < 2 and is_game:
            raise InputError('An Env needs 2 to 4 players, as in [None, "bot:greedy"].')
        if not name.strip():
            raise InputError("name is empty. Leave it out, or give your seats a name.")
        settings = Settings(memory=memory)
        yours = resolve(
            PlayerSpec(
                kind=ExternalKind.name, model="", name=name, prompt=str(prompt), settings=settings
            )
        )
        self._players = players
        self._entrants = [yours if each is None else resolve(each) for each in players]
        self._set_up = partial(
            set_up, self._entrants, map=map, fog=fog, max_turns=max_turns, rules=rules,
            teams=teams, budget=budget, start_from=start_from, at=at,
        )  # fmt: skip
        self._puzzles, self._seed, self._out = puzzles, seed, None if out is None else Path(out)
        run = None if isinstance(positions, bool) else Path(positions)
        self._positions = positions_in(run) if positions else ()
        is_paid = not all(each.is_free for each in self._entrants if each.is_model)
        self._budget = SharedBudget(budget) if budget and is_paid else Budget(budget)
        self._checked: set[Adjudication] = set()
        self._game: _Game | None = None
        self.dir: Path | None = None  # of the latest game's records
        self._own_resources()
        if is_game:  # so that bad input shows now
            self._check(self._set_up(seed=seed))

    def _own_resources(self) -> None:
        self._connections = Connections()
        self._open_game, self._resources = ExitStack(), ExitStack()
        # Python would wait for ever at its exit for the loop of an Env that was never closed.
        weakref.finalize(self, _close, self._open_game, self._resources)
        after_fork(self, Env._leave_to_parent)

    @property
    def positions(self) -> int:
        """How many positions `reset` can choose from."""
        return len(self._positions)

    @validated
    def reset(
        self,
        seed: WholeNumber | None = None,
        *,
        puzzle: WholeNumber | None = None,
        position: WholeNumber | None = None,
    ) -> Observation:
        """Begin a game. Without a seed it takes the one after the last given, or else a random one.

        `puzzle` and `position` are numbers from 1, as the commands of those names count them.
        """
        given = self._seed if seed is None else seed
        chosen = secrets.randbelow(10**9) if given is None else given
        header = self._header(chosen, puzzle, position)
        self._seed = None if given is None else given + 1
        self._leave_game()
        (game := _Game(self, header)).open(self)
        self._game = game
        return self.observe()

    def step(self, message: Mapping[str, Any] | BaseModel) -> Observation:
        """Play an assistant message, or a whole completion, for the seat that was asked.

        A model's mistake is answered in the Observation. A message of the wrong form raises
        InputError and changes nothing. PausedError says that another player cannot go on.
        """
        return self._playing.step(message)

    def observe(self) -> Observation:
        """The current Observation. After a PausedError, this tries the other player again."""
        return self._playing.observe()

    def close(self) -> None:
        """Record an unfinished game as paused, and let go of its files and connections."""
        self._leave_game()
        self._resources.close()
        vars(self).pop("_portal", None)
        self._connections = Connections()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """All but the files and connections, of which a copy gets its own."""
        local = ("_connections", "_open_game", "_resources", "_portal")
        state = {name: value for name, value in vars(self).items() if name not in local}
        return state | {"_out": None, "dir": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._own_resources()

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        unchanging = [self._players, self._entrants, self._set_up, self._positions]
        unchanging += self._game.unchanging() if self._game else []
        memo |= {id(each): each for each in unchanging}
        branch = memo[id(self)] = object.__new__(type(self))
        branch.__setstate__(deepcopy(self.__getstate__(), memo))
        return branch

    def __copy__(self) -> Self:
        return deepcopy(self)

    @property
    def _playing(self) -> "_Game":
        if self._game is None:
            raise InputError("No game is being played. Call reset() first.")
        if self._game.needs_opening:
            self._game.open(self)
        return self._game

    @cached_property
    def _portal(self) -> BlockingPortal:
        """An event loop in a thread of its own, for opponents that are models."""
        portal = self._resources.enter_context(start_blocking_portal())
        self._resources.enter_context(
            portal.wrap_async_context_manager(aclosing(self._connections))
        )
        return portal

    def _header(self, seed: int, puzzle: int | None, position: int | None) -> Header:
        if puzzle is not None and not self._puzzles:
            raise InputError("puzzle goes with Env(puzzles=True).")
        if position is not None and not self._positions:
            raise InputError("position goes with Env(positions=True).")
        if self._puzzles:
            return self._check(puzzle_header(self._entrants[0], seed, puzzle))
        if self._positions:
            return self._check(position_header(self._entrants[0], self._positions, seed, position))
        return self._set_up(seed=seed)

    def _check(self, header: Header) -> Header:
        if header.has_guests:
            raise InputError("People and MCP agents play through the llm-arena command.")
        if header.adjudication not in self._checked:
            check_players(header, self._connections)
            self._checked.add(header.adjudication)
        return header

    def _new_recorder(self, header: Header, resources: ExitStack) -> Recorder | NoRecorder:
        """Begin a game's records in `out`, or beside it if another game or process has that."""
        if (out := self._out) is None:
            return NoRecorder(header)
        if not is_used(out):
            try:
                folder = out if out.exists() else out.resolve()
                recorder = resources.enter_context(Recorder.create(folder, header))
                self.dir = folder
                return recorder
            except UnwritableError:
                raise
            except InputError:
                pass
        self.dir = claim_fresh(out.resolve())
        return resources.enter_context(Recorder.create(self.dir, header))

    def _leave_to_parent(self) -> None:
        """In a forked process: the files and connections are the parent's, and the loop is gone."""
        abandon(self._open_game.pop_all(), self._resources.pop_all(), self._connections)
        vars(self).pop("_portal", None)
        self._connections = Connections()
        if self._game:
            self._game.leave_to_parent()

    def _leave_game(self) -> None:
        self._game = None
        self._open_game.close()


def _close(*stacks: ExitStack) -> None:
    for stack in stacks:
        stack.close()


class _Game:
    """One game of an Env. It plays the other seats until the caller has something to answer."""

    def __init__(self, owner: Env, header: Header) -> None:
        players = dict(enumerate(header.players, 1))
        own = own_code(header, owner._players)
        self._scripts = {
            n: new_script(header, n, own) for n in players if players[n].traits.is_script
        }
        self._yours = [n for n, each in players.items() if each.traits.is_outside]
        self._asked = self._yours[0]
        self._results: dict[int, list[ToolResult]] = {seat: [] for seat in self._yours}
        self._pause = PausedError(ErrorCode.INTERRUPTED, "The Env left the game.")
        self._refusals: dict[int, dict[str, str]] = {seat: {} for seat in self._yours}
        self._rewards: dict[int, float] | None = None
        self._header, self._entries = header, list[Entry]()
        self._loop = header.new_loop(self._write)
        self._agents = {
            n: AgentPlayer(header, n, own[n], self._loop) for n in own if players[n].agent
        }
        self._resources, self.needs_opening = ExitStack(), True

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no records, so it keeps only the replies that its clients must know of."""
        local = ("_recorder", "_limiter", "_clients", "_portal")
        state = {name: value for name, value in vars(self).items() if name not in local}
        replies = [
            e for e in self._entries if isinstance(e, ReplyEntry) and e.seat not in self._yours
        ]
        return state | {
            "_entries": replies,
            "_resources": ExitStack(),
            "needs_opening": self._rewards is None,
        }

    def unchanging(self) -> list[Any]:
        """What a copy can share."""
        game, talks = self._loop.game, self._loop.conversations.values()
        prompts = [part for each in talks for part in (each.prompter, each.tools, each.request)]
        constants = [self._header, game.lead_in, game.state.rules, game.state.board]
        return [*constants, *prompts, *self._entries]

    def _write(self, entry: Entry) -> None:
        self._limiter.write(entry)

    def open(self, owner: Env) -> None:
        """Take this process's own records and clients, and bring them up to the game so far."""
        header, entries = self._header, self._entries
        with ExitStack() as resources:
            self._recorder = recorder = owner._new_recorder(header, resources)
            for entry in entries:
                recorder.write(entry)
            recorder.listeners.append(entries.append)
            requests = sum(isinstance(entry, RequestEntry) for entry in entries)
            self._limiter = limiter = RequestLimiter(recorder, owner._budget, last_request=requests)
            self._clients: dict[int, ModelClient] = {}
            for n, player in enumerate(header.players, 1):
                if player.is_model:
                    self._portal = owner._portal
                    client = owner._connections.client(
                        player, n, header.seed, limiter, limiter.write
                    )
                    self._clients[n] = resources.enter_context(
                        self._portal.wrap_async_context_manager(client)
                    )
            for entry in entries:
                if isinstance(entry, ReplyEntry) and entry.seat in self._clients:
                    self._clients[entry.seat].note(entry.reply)
            self._resources, self.needs_opening = resources.pop_all(), False
        owner._open_game.callback(self.close)

    def leave_to_parent(self) -> None:
        abandon(self._resources.pop_all())
        self.needs_opening = self._rewards is None

    def step(self, message: Mapping[str, Any] | BaseModel) -> Observation:
        loop = self._loop
        if loop.outcome:
            raise InputError("The game is over. Call reset() for another.")
        if not (loop.seat and loop.seat.number in self._yours):
            raise InputError("Another player's turn is paused. Call observe() to go on with it.")
        reply, written = _read_message(loop.request, message), len(self._entries)
        self._write(ReplyEntry(self._asked, reply))
        results = self._results[self._asked] = loop.step(reply)
        codes = [each.code for each in self._entries[written:] if isinstance(each, ResultEntry)]
        self._refusals[self._asked] = {
            result.call_id: code
            for result, code in zip(results, codes, strict=True)
            if result.is_error and code
        }
        return self.observe()

    def observe(self) -> Observation:
        loop = self._loop
        with self._noting_pauses():
            while (seat := loop.advance()) and seat.number not in self._yours:
                if script := self._scripts.get(seat.number):
                    script.take_turn(seat)
                else:
                    self._ask(self._clients[seat.number])
            if seat:
                self._asked = seat.number
            elif self._rewards is None:
                self._finish()
        request, view = loop.conversations[self._asked].request, loop.game.view(self._asked)
        return Observation(
            seat=self._asked,
            turn=view.position.turn,
            action=len(loop.game.steps),
            # Copies, since callers append to them and chat templates rewrite them.
            messages=json.loads(json.dumps(chat_format.messages(request)))
            if request.system
            else [],
            tools=json.loads(json.dumps(chat_format.tools_to_send(request.tools))),
            results=[
                chat_format.tool_result(r.call_id, r.text) for r in self._results[self._asked]
            ],
            refusals=dict(self._refusals[self._asked]),
            view=view.copy(),
            done=seat is None,
            rewards=dict(self._rewards or dict.fromkeys(loop.seats, 0)),
            reason=loop.outcome.reason if loop.outcome else None,
        )

    def close(self) -> None:
        with self._resources:
            if self._rewards is None:
                self._recorder.pause(self._pause)

    def _ask(self, client: ModelClient) -> None:
        async def ask() -> None:
            try:
                if agent := self._agents.get(client.seat):
                    agent.connect(client)
                    await agent.play_turn(self._loop.seats[client.seat])
                else:
                    self._loop.step(await client.ask(self._loop.request))
            finally:
                self._limiter.close()

        asking = self._portal.start_task_soon(ask)
        try:
            asking.result()
        finally:
            asking.cancel()  # after Ctrl-C

    def _finish(self) -> None:
        self._recorder.finish()
        self._rewards = rewards_of(self._header, self._loop)
        self._resources.close()

    @contextmanager
    def _noting_pauses(self) -> Iterator[None]:
        try:
            yield
        except PausedError as pause:
            self._pause = pause
            raise


def _read_message(request: Request, message: Mapping[str, Any] | BaseModel) -> Reply:
    body = message.model_dump(mode="json") if isinstance(message, BaseModel) else message
    reply = None
    if isinstance(body, Mapping):
        is_message = body.get("role", "assistant") == "assistant" and (
            body.keys() & {"role", "content", "tool_calls"}
        )
        try:
            text = json.dumps({"choices": [{"message": dict(body)}]} if is_message else dict(body))
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"step takes a message that JSON can hold: {error}.") from error
        reply = parse_reply(text, partial(chat_format.read, request))
    if reply is None:
        raise InputError(
            "step takes an assistant message in the Chat Completions format, such as "
            f'{{"role": "assistant", "tool_calls": [...]}}, not {quote(message)}.'
        )
    return reply
