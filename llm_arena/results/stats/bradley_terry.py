"""The Bradley-Terry model, in which some entrants' ratings are fixed.

A side's expected score is `expit(its strength - the other's)`, a draw scoring a half. Strengths are
in log-odds, which `ELO` turns into rating points. Games are played from both seats, so the seat is
left out: a gap then gives the mean score over both, as it does in the bots' table.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import expit

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Fixed = Mapping[int, float]  # rating points, by entrant

ELO = 400 / math.log(10)
# Powers of Jeffreys's prior. Between two entrants, each adds that many wins to both records. Unlike
# a prior on the strengths, it does not squeeze a long chain of entrants.
SLIGHT = 0.02  # only keeps a sweep finite
FIRTH = 0.5  # removes the bias of a few games
SEAT_PRIOR = 200  # a standard deviation in rating points

_SIGNS = np.array([1.0, -1.0, 1.0])  # of the first side, the second, and the seat
_MAX_ITERATIONS = 500
_MAX_STEP = 1.0  # Newton's method overshoots where a record is nearly perfect
_NUDGE = 0.01
_TOLERANCE = 1e-7


class Meetings(NamedTuple):
    """Games summed by who had which seat."""

    columns: Integers  # a row each: the first side, the second, and the seat's parameter
    games: Floats
    points: Floats  # the first side's


@dataclass(frozen=True)
class Games:
    """Two-sided games among entrants numbered from 0, with one item of each array for a game.

    The parameters are the entrants' strengths, and then the first seat's advantage.
    """

    entrants: int
    first: Integers
    second: Integers
    score: Floats  # the first side's

    def only(self, kept: Flags) -> "Games":
        return Games(self.entrants, self.first[kept], self.second[kept], self.score[kept])

    @cached_property
    def columns(self) -> Integers:
        return np.stack([self.first, self.second, np.full(len(self.first), self.entrants)], 1)

    @cached_property
    def meetings(self) -> Meetings:
        keys = self.first * self.entrants + self.second
        _, example, meeting = np.unique(keys, return_index=True, return_inverse=True)
        games = np.bincount(meeting).astype(float)
        return Meetings(
            self.columns[example], games, np.bincount(meeting, self.score).astype(float)
        )

    def design(self) -> sparse.csr_array:
        """The design matrix: a row a game, and a column a parameter."""
        count = len(self.score)
        places = np.repeat(np.arange(count), 3), self.columns.ravel()
        return sparse.csr_array((np.tile(_SIGNS, count), places), shape=(count, self.entrants + 1))

    def reachability(self, fixed: Fixed) -> Flags:
        """A matrix of whether i took points from j, or from someone who did, and so on.

        Without such a chain, the games set no limit to how much stronger j may be than i.
        """
        took = np.zeros((self.entrants, self.entrants))
        np.add.at(took, (self.first, self.second), self.score)
        np.add.at(took, (self.second, self.first), 1 - self.score)
        took[np.ix_([*fixed], [*fixed])] = 1
        return np.isfinite(csgraph.shortest_path(sparse.csr_array(took), unweighted=True))


def expected_scores(columns: Integers, parameters: Floats) -> Floats:
    return np.asarray(expit(parameters[columns] @ _SIGNS))


def gap_variances(columns: Integers, covariance: Floats) -> Floats:
    """For each row, the variance of the first side's fitted lead."""
    return np.asarray(covariance[columns[:, :, None], columns[:, None, :]] @ _SIGNS @ _SIGNS)


def information(entrants: int, columns: Integers, weights: Floats) -> Floats:
    """The Fisher information matrix, given the variance of each row's score."""
    size = entrants + 1
    cells = columns[:, :, None] * size + columns[:, None, :]
    values = weights[:, None, None] * np.outer(_SIGNS, _SIGNS)
    totals = np.bincount(cells.ravel(), values.ravel(), size * size)
    return totals.astype(float).reshape(size, size)


def covariance_of(known: Floats, fixed: Fixed, *, seat: bool = False) -> Floats:
    """The inverse of an information matrix. A parameter that is not fitted has no variance."""
    free = np.array([*(number not in fixed for number in range(len(known) - 1)), seat])
    prior = np.zeros_like(known)
    prior[-1, -1] = (ELO / SEAT_PRIOR) ** 2
    covariance, fitted = np.zeros_like(known), np.ix_(free, free)
    covariance[fitted] = np.linalg.inv((known + prior)[fitted])
    return covariance


def fit(games: Games, fixed: Fixed, *, power: float = SLIGHT, seat: bool = False) -> Floats:
    """The likeliest parameters, by Newton's method. Games must link everyone to a fixed entrant."""
    count, (columns, played, points) = games.entrants, games.meetings
    estimate = _starting_point(games, fixed)
    # Midway between two opponents, Firth's fit could stay on a ridge between its two modes.
    estimate[[number for number in range(count) if number not in fixed]] += _NUDGE
    for _ in range(_MAX_ITERATIONS):
        expected = expected_scores(columns, estimate)
        variance = expected * (1 - expected)
        inverse = covariance_of(information(count, columns, played * variance), fixed, seat=seat)
        # The prior acts as further drawn games, which are shared out by leverage.
        drawn = 2 * power * played * variance * gap_variances(columns, inverse)
        residual = points + drawn / 2 - (played + drawn) * expected
        gradient = np.bincount(columns.ravel(), np.outer(residual, _SIGNS).ravel(), count + 1)
        gradient[-1] -= estimate[-1] * (ELO / SEAT_PRIOR) ** 2
        known = information(count, columns, (played + drawn) * variance)
        step = covariance_of(known, fixed, seat=seat) @ gradient
        estimate += step / max(1, np.abs(step[columns] @ _SIGNS).max(initial=0) / _MAX_STEP)
        if np.abs(step).max() < _TOLERANCE:
            break
    return estimate


def _starting_point(games: Games, fixed: Fixed) -> Floats:
    """A least-squares fit to each meeting's own log-odds."""
    columns, played, points = games.meetings
    start = np.zeros(games.entrants + 1)
    start[[*fixed]] = np.array([*fixed.values()]) / ELO
    won, lost = points + FIRTH, played - points + FIRTH
    weights = won * lost / (won + lost)
    residual = weights * (np.log(won / lost) - start[columns] @ _SIGNS)
    gradient = np.bincount(columns.ravel(), np.outer(residual, _SIGNS).ravel(), len(start))
    return start + covariance_of(information(games.entrants, columns, weights), fixed) @ gradient


def connected_groups(entrants: int, first: Integers, second: Integers) -> Integers:
    """Label each entrant by its connected component in the graph of who played whom."""
    met = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(entrants, entrants))
    return csgraph.connected_components(met, directed=False)[1].astype(np.int64)
