"""The positions of a run, frozen or fresh, and how some fixed bots do on them."""

import csv
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.resources import files
from typing import NamedTuple

from llm_arena.records.plans.positions import StoredPosition
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.search import prepare_kernel
from llm_arena.support.processes import map_in_workers

FROZEN = 200
DEFAULT_POSITIONS = 100
MOST_POSITIONS = 2000
REFERENCE_BOTS = ("greedy", "master", "champion")


class Reference(NamedTuple):
    """The judge's figures for one position, in percentage points."""

    chance: float  # of winning with the best turn, which is all that can be lost
    losses: dict[str, float]  # of the reference bots


def choose_positions(seed: int, how_many: int, first: int = 0) -> list[StoredPosition]:
    """A seed's positions from number `first` on. The usual seed begins with the frozen ones."""
    frozen = frozen_positions(first, how_many) if seed == UNTUNED_SEED else []
    return [*frozen, *make_positions(seed, range(first + len(frozen), how_many))]


def frozen_positions(first: int = 0, end: int = FROZEN) -> list[StoredPosition]:
    """`python -m benchmarks.positions make` wrote them."""
    lines = files(__package__).joinpath("positions.jsonl").read_bytes().splitlines()
    return [*map(StoredPosition.model_validate_json, lines[first:end])]


def make_positions(seed: int, numbers: range) -> Iterator[StoredPosition]:
    if numbers:
        prepare_kernel()
    return map_in_workers(partial(_make, seed), numbers, least=2)


def _make(seed: int, number: int) -> StoredPosition:
    from llm_arena.runs.positions.selection import find_position  # only the workers load Numba

    return find_position(seed, number)


@cache
def shipped_references() -> dict[str, Reference]:
    """By the frozen positions' digests. `python -m benchmarks.positions refer` wrote them."""
    rows = csv.DictReader(files(__package__).joinpath("references.csv").read_text().splitlines())
    return {
        row["position"]: Reference(float(row["chance"]), {b: float(row[b]) for b in REFERENCE_BOTS})
        for row in rows
    }


_worked_out: dict[str, Reference] = {}


def references(positions: Sequence[StoredPosition]) -> list[Reference]:
    """Each position's figures: from the shipped table, or else by playing the bots on it."""
    known = shipped_references() | _worked_out
    if fresh := [each for each in positions if each.digest not in known]:
        prepare_kernel()
        for position, found in zip(fresh, map_in_workers(refer, fresh, least=4), strict=True):
            known[position.digest] = _worked_out[position.digest] = found
    return [known[each.digest] for each in positions]


def refer(position: StoredPosition) -> Reference:
    from llm_arena.runs.positions.trials import judge_bot  # only the workers load Numba

    judged = {name: judge_bot(position, name) for name in REFERENCE_BOTS}
    return Reference(judged["champion"].before, {bot: turn.loss for bot, turn in judged.items()})
