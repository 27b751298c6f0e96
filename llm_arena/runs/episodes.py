"""The single turns that an `Env` offers in place of whole games: puzzles and positions."""

from collections.abc import Sequence
from pathlib import Path

from llm_arena.game.outcome import Adjudication
from llm_arena.game.puzzles.making import DEFAULT_PUZZLES, MOST_PUZZLES, make_puzzle
from llm_arena.records.header import Entrant, Header, new_header
from llm_arena.records.plans.plan import read_plan
from llm_arena.records.plans.positions import StoredPosition
from llm_arena.runs.match.lineup import JUDGE_ENTRANT
from llm_arena.runs.positions.sets import frozen_positions
from llm_arena.support.errors import InputError
from tactics_engine import load_state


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
