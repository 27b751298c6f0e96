"""What each level gives away on the frozen positions, to say which a player is like."""

import csv
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from llm_arena.schedule.positions import Position


@cache
def level_losses() -> dict[str, list[float]]:
    """For each level without odds, its loss on each frozen position, by `benchmarks.positions`."""
    rows = csv.reader(files(__package__).joinpath("levels.csv").read_text("utf-8").splitlines())
    return {name: [*map(float, losses)] for name, *losses in rows}


def level_like(positions: Sequence[Position], loss: float) -> str:
    """The level whose mean loss is nearest: on these positions, or if they are fresh, on all."""
    import numpy as np

    from llm_arena.schedule.positions import frozen_positions

    table, numbers = level_losses(), {each: n for n, each in enumerate(frozen_positions())}
    played = [numbers[each] for each in positions if each in numbers]
    columns = played if len(played) == len(positions) else [*numbers.values()]
    means = np.sqrt(np.array([*table.values()])[:, columns].mean(1))
    # One level's luck on a few positions is more than the step to the next.
    places = np.arange(len(means))
    curve = np.minimum.accumulate(np.polynomial.Polynomial.fit(places, means, 3)(places))
    return f"bot:{[*table][np.abs(curve - np.sqrt(loss)).argmin()]}"
