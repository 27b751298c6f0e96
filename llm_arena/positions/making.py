"""The positions of a run: the frozen ones, and fresh ones from any other seed."""

from collections.abc import Iterator
from functools import partial

from llm_arena.errors import InputError
from llm_arena.processes import map_in_workers
from llm_arena.schedule.positions import Position, frozen_positions
from llm_arena.schedule.settings import UNTUNED_SEED
from llm_arena.search import prepare_kernel

DEFAULT_POSITIONS = 100
MOST_POSITIONS = 2000


def choose_positions(seed: int, how_many: int | None, first: int = 0) -> Iterator[Position]:
    """A seed's positions from number `first` on. By default there are as many as are frozen."""
    how_many = len(frozen_positions()) if how_many is None else how_many
    if not 1 <= how_many <= MOST_POSITIONS:
        raise InputError(f"There can be 1 to {MOST_POSITIONS:,} positions, not {how_many}.")
    frozen = frozen_positions()[first:how_many] if seed == UNTUNED_SEED else ()
    yield from frozen
    yield from make_positions(seed, range(first + len(frozen), how_many))


def make_positions(seed: int, numbers: range) -> Iterator[Position]:
    if numbers:
        prepare_kernel()
    return map_in_workers(partial(_make, seed), numbers, least=2)


def _make(seed: int, number: int) -> Position:
    from llm_arena.positions.selection import find_position  # only the workers load Numba

    return find_position(seed, number)
