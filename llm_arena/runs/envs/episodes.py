"""The episodes of an `Env`: the single turns that it offers, and each episode's rewards."""

from collections.abc import Sequence
from pathlib import Path

from llm_arena.game.entries import ActionEntry
from llm_arena.game.outcome import Adjudication
from llm_arena.game.puzzles.making import DEFAULT_PUZZLES, MOST_PUZZLES, make_puzzle
from llm_arena.game_loop import GameLoop
from llm_arena.records.header import Entrant, Header, new_header
from llm_arena.records.plans.plan import read_plan
from llm_arena.records.plans.positions import StoredPosition
from llm_arena.records.summary import Summariser
from llm_arena.runs.match.lineup import JUDGE_ENTRANT
from llm_arena.runs.positions.sets import frozen_positions
from llm_arena.search import prepare_kernel
from llm_arena.support.errors import InputError
from tactics_engine import load_state

_REWARDS = {"win": 1, "draw": 0, "loss": -1}


def puzzle_header(player: Entrant, seed: int, number: int | None) -> Header:
    """One of a seed's puzzles, counted from 1. Without a number, the seed chooses."""
    number = seed % DEFAULT_PUZZLES + 1 if number is None else number
    if not 1 <= number <= MOST_PUZZLES:
        raise InputError(f"puzzle takes 1 to {MOST_PUZZLES:,}, not {number}.")
    made = make_puzzle(seed, number - 1)
    return new_header(
        [player, JUDGE_ENTRANT],
        load_state(made.start),
        map_name=f"puzzle {number}, {made.theme}",
        seed=seed + number - 1,
        budget=None,
        adjudication=Adjudication(goal=made.goal),
    )


def positions_in(run: Path | None) -> Sequence[StoredPosition]:
    """The positions of a run of `positions`, or else the shipped ones."""
    positions = read_plan(run).config.positions if run else frozen_positions()
    if not positions:
        raise InputError(f"{run} holds no positions. Give a folder from `llm-arena positions`.")
    return positions


def position_header(
    player: Entrant, positions: Sequence[StoredPosition], seed: int, number: int | None
) -> Header:
    """One of the positions, counted from 1. Without a number, the seed chooses."""
    number = seed % len(positions) + 1 if number is None else number
    if not 1 <= number <= len(positions):
        raise InputError(f"position takes 1 to {len(positions):,}, not {number}.")
    position = positions[number - 1]
    return new_header(
        [player, JUDGE_ENTRANT] if position.seat == 1 else [JUDGE_ENTRANT, player],
        position.opening(),
        map_name=f"position {number}, {position.theme}",
        seed=position.seed,
        budget=None,
        lead_in=position.actions,
        one_turn=True,
    )


def rewards_of(header: Header, loop: GameLoop) -> dict[int, float]:
    """Of a game that is over. They come from the game itself, since a copy has no records."""
    assert loop.outcome is not None
    game = loop.game
    actions = [ActionEntry.of(n, step, game.forced_by.get(n)) for n, step in enumerate(game.steps)]
    if header.one_turn:
        prepare_kernel()
        from llm_arena.runs.positions.trials import judge_attempt  # Numba is needed only now

        turn = judge_attempt(header, actions)
        return {seat: 0 - turn.loss if seat == turn.seat else 0 for seat in loop.seats}
    summary = Summariser(header, [*actions, loop.outcome.to_entry()]).summary(with_margin=False)
    results = {seat: summary.result(n) for n, side in enumerate(summary.sides) for seat in side}
    return {seat: _REWARDS[results[seat]] for seat in sorted(results)}
