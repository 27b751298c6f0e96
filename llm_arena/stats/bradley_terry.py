"""The Bradley-Terry model, with a term for the first seat and a normal prior.

The first side's expected score is `expit(its strength - the other's + seat)`, a draw scoring a
half. Everything here is in log-odds, which `ELO` turns into rating points.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import expit

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

ELO = 400 / math.log(10)
# Standard deviations in rating points. The first keeps a perfect record finite, and is wide enough
# to move little else.
STRENGTH_PRIOR = 1000
SEAT_PRIOR = 200

_MAX_ITERATIONS = 200
_MAX_STEP = 1.0  # Newton's method overshoots where a record is nearly perfect
_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Games:
    """Two-sided games among entrants numbered from 0, with one item of each array for a game."""

    entrants: int
    first: Integers
    second: Integers
    score: Floats  # the first side's

    def design(self) -> sparse.csr_array:
        """The design matrix: a row a game, a column an entrant, and a last column for the seat."""
        count = len(self.score)
        rows = np.tile(np.arange(count), 3)
        columns = np.concatenate([self.first, self.second, np.full(count, self.entrants)])
        values = np.repeat([1.0, -1.0, 1.0], count)
        return sparse.csr_array((values, (rows, columns)), shape=(count, self.entrants + 1))

    def reachability(self) -> Flags:
        """A matrix of whether i took points from j, or from someone who did, and so on.

        Without such a chain, the games set no limit to how much stronger j may be than i.
        """
        took = np.zeros((self.entrants, self.entrants))
        np.add.at(took, (self.first, self.second), self.score)
        np.add.at(took, (self.second, self.first), 1 - self.score)
        return np.isfinite(csgraph.shortest_path(sparse.csr_array(took), unweighted=True))


def prior_precision(entrants: int, seat_term: bool = True) -> Floats:
    """The inverse variances of the prior: one for each entrant, and then the seat's."""
    # A prior without width holds the seat term at 0.
    spreads = [*[STRENGTH_PRIOR] * entrants, SEAT_PRIOR if seat_term else 1e-9]
    return np.array([(ELO / spread) ** 2 for spread in spreads])


def information(design: sparse.csr_array, expected: Floats, weights: Integers | int = 1) -> Floats:
    """The Fisher information matrix of the games, given their expected scores."""
    weighted = sparse.diags_array(weights * expected * (1 - expected)) @ design
    return np.asarray((design.T @ weighted).toarray())


def fit(games: Games, *, seat_term: bool = True) -> Floats:
    """Fit the model by Newton's method: the MAP strengths, and then the first seat's advantage."""
    design, precision = games.design(), prior_precision(games.entrants, seat_term)
    estimate = np.zeros(games.entrants + 1)
    for _ in range(_MAX_ITERATIONS):
        expected = expit(design @ estimate)
        gradient = design.T @ (games.score - expected) - precision * estimate
        step = np.linalg.solve(information(design, expected) + np.diag(precision), gradient)
        longest = np.abs(step).max()
        estimate += step / max(1, longest / _MAX_STEP)
        if longest < _TOLERANCE:
            return estimate
    raise ArithmeticError("The ratings did not converge.")


def connected_groups(entrants: int, first: Integers, second: Integers) -> Integers:
    """Label each entrant by its connected component in the graph of who played whom."""
    met = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(entrants, entrants))
    return csgraph.connected_components(met, directed=False)[1].astype(np.int64)
