"""The search behind `bot:champion` and the levels: the best turn in a View, and its chances.

Under fog it samples whole positions that fit the View, four at the usual effort. It varies a turn
by simulated annealing, in which a learned policy gives a few neighbouring units new orders. In each
sampled world the enemy, who sees everything, searches in the same way for its best reply. The two
searches alternate, and a turn's value is the mean of those before and after the reply. A small
network gives each position's log-odds of winning. In play it leaves out odds until the last turns,
since a side that seems lost plays wildly.

    worlds, history, symmetry                       the guess at what fog hides
    packing, turns                                  from a View to the kernel's records, and back
    outlook, calibration                            what a given turn is worth, for the analysis
    kernel: layout, orders, rules, routes           the game on flat arrays
    kernel: features, policy, contacts, evaluation  the two learned models and their inputs
    kernel: plans, annealing, minimax               the two searches
    cache; kernel: jit, intrinsics, patches         compiling
    training; kernel: selfplay                      learning `weights.npz`

The kernel has its own copy of the rules, which a test compares with the engine's on random orders.
Importing this package does not load Numba. The first search does.
"""

import functools
import sys
from collections.abc import Sequence

from llm_arena.search.cache import cache_folder, is_intact, loading_the_kernel, patches_numba
from llm_arena.search.history import History
from llm_arena.search.limits import unmodelled
from llm_arena.search.results import Style, Turn
from llm_arena.support.errors import InputError
from tactics_engine import Action, View, new_state, parse_map
from tactics_engine.view import view_of

__all__ = ["EFFORT", "History", "Style", "Turn", "best_turn", "prepare_kernel", "unmodelled"]

EFFORT = 320_000  # positions in one of the champion's turns


def best_turn(
    view: View,
    effort: int = EFFORT,
    *,
    seed: int = 0,
    history: History | None = None,
    hint: Sequence[Action] = (),
    style: Style = Style(),  # noqa: B008
) -> Turn:
    """The best way to play the rest of the turn, by a search of about `effort` positions.

    The same arguments give the same Turn on every machine. Under fog, `history` sharpens the guess
    at the hidden army. The search starts from the actions in `hint`, as far as they are legal.
    Raises InputError for a game that it has no model of.
    """
    if lacking := unmodelled(view.position):
        raise InputError(f"The search has no model of {lacking}.")
    if not isinstance(effort, int) or not 0 < effort < 2**53:
        raise InputError(f"effort takes a whole number of positions, at least 1, not {effort!r}.")
    if not view.to_move:
        raise InputError("best_turn takes the View of the player who is to move.")
    prepare_kernel()
    with loading_the_kernel():
        from llm_arena.search.turns import search_turn

    return search_turn(view, effort, seed, history or History(), hint, style)


@functools.cache
def prepare_kernel() -> None:
    """Compile the kernel unless it is on disk, so that no game has to wait for it.

    Raises MachineError if it cannot be compiled.
    """
    with loading_the_kernel():
        if is_intact(folder := cache_folder("think")):
            return
        wait = "15 seconds" if patches_numba() else "two minutes with this version of Numba"
        print(f"Compiling the search. This takes about {wait}, once.", file=sys.stderr)
        from llm_arena.search.turns import search_turn

        view = view_of(new_state(parse_map("h_1,b_1,p,h_2")), 1)
        search_turn(view, 1, 0, History(), (), Style())
    if not is_intact(folder):
        print(
            "There is nowhere to keep the compiled search, so each process compiles it again. "
            "Set NUMBA_CACHE_DIR to a folder that can be written.",
            file=sys.stderr,
        )
