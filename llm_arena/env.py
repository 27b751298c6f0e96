"""`Env`: a game that the caller steps, with messages in the Chat Completions format."""

import pickle
import secrets
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

import cloudpickle
from pydantic import BaseModel, InstanceOf

from llm_arena.game.outcome import Adjudication
from llm_arena.players.kinds.outside import ExternalKind
from llm_arena.players.own import OwnPlayer
from llm_arena.players.spec import PlayerSpec
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.providers.base import Memory, Settings
from llm_arena.records.header import Header
from llm_arena.runs.envs.episodes import position_header, positions_in, puzzle_header
from llm_arena.runs.envs.forks import SharedBudget, after_fork
from llm_arena.runs.envs.game import EnvGame, Observation
from llm_arena.runs.envs.resources import Resources
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.match.preflight import check_players
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.spending.budget import Budget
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
from llm_arena.support.errors import InputError

Seats = Annotated[
    Sequence[str | InstanceOf[OwnPlayer] | None],
    'a list of players, with None for yours, such as [None, "bot:greedy"]',
]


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
        self._puzzles, self._seed = puzzles, seed
        run = None if isinstance(positions, bool) else Path(positions)
        self._positions = positions_in(run) if positions else ()
        is_paid = not all(each.is_free for each in self._entrants if each.is_model)
        cap = SharedBudget(budget) if budget and is_paid else Budget(budget)
        self._resources = Resources(cap, None if out is None else Path(out))
        self._checked: set[Adjudication] = set()
        self._game: EnvGame | None = None
        after_fork(self, Env._leave_to_parent)
        if is_game:  # so that bad input shows now
            self._check(self._set_up(seed=seed))

    @property
    def dir(self) -> Path | None:
        """The folder of the latest game's records."""
        return self._resources.dir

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
        (game := EnvGame(header, self._players)).open(self._resources)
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[bytes], "Env"], tuple[bytes]]:
        # Another process could not import a player from `FILE.py:NAME` or from a notebook.
        pickler = cloudpickle if any(each.needs_code for each in self._entrants) else pickle
        return type(self)._unpickled, (pickler.dumps(vars(self)),)

    @classmethod
    def _unpickled(cls, state: bytes) -> Self:
        return cls._with_state(pickle.loads(state))

    @classmethod
    def _with_state(cls, state: dict[str, Any]) -> Self:
        vars(env := object.__new__(cls)).update(state)
        after_fork(env, Env._leave_to_parent)
        return env

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        unchanging = [self._players, self._entrants, self._set_up, self._positions]
        unchanging += self._game.unchanging() if self._game else []
        memo |= {id(each): each for each in unchanging}
        return self._with_state(deepcopy(vars(self), memo))

    def __copy__(self) -> Self:
        return deepcopy(self)

    @property
    def _playing(self) -> EnvGame:
        if self._game is None:
            raise InputError("No game is being played. Call reset() first.")
        if self._game.needs_opening:
            self._game.open(self._resources)
        return self._game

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
            check_players(header, self._resources.connections)
            self._checked.add(header.adjudication)
        return header

    def _leave_to_parent(self) -> None:
        self._resources.leave_to_parent()
        if self._game:
            self._game.leave_to_parent()

    def _leave_game(self) -> None:
        self._game = None
        self._resources.open_game.close()
