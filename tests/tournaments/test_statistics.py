from itertools import chain, product

import choix
import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.coverage import FEW_MAPS, WORLDS, World, measure, simulate
from llm_arena.results.stats import intervals
from llm_arena.results.stats.bradley_terry import ELO, FIRTH, Games, fit
from llm_arena.results.stats.intervals import Clusters, mean_place, rate, seat_advantage
from llm_arena.results.stats.power import detectable_gap
from llm_arena.results.stats.unfinished import rate_with_unfinished


def duel(*rotations):
    """Each rotation is the first entrant's two scores."""
    scores = np.array([[a, 1 - b] for a, b in rotations], float).ravel()
    seats, numbers = np.arange(len(scores)) % 2, np.arange(len(scores)) // 2
    return rate(Games(2, seats, 1 - seats, scores), Clusters(numbers, numbers), {1: 0})


@pytest.mark.parametrize("span", [400, 900])
def test_ratings_agree_with_choix(span):
    random = np.random.default_rng(span)
    games, _ = simulate(World("", 7), random.uniform(0, span, 7), 20, random)
    # choix knows no draws, so each game counts twice there.
    doubled = [
        (a, b) if score > half else (b, a)
        for a, b, score in zip(games.first, games.second, games.score, strict=True)
        for half in (0.25, 0.75)
    ]
    theirs = choix.ilsr_pairwise(7, doubled, tol=1e-10)
    assert np.abs(fit(games, {0: 0})[:7] - (theirs - theirs[0])).max() * ELO < 1


def test_firths_fit_adds_half_a_win_to_each_side():
    seats = np.arange(20) % 2
    sweep = Games(2, seats, 1 - seats, 1.0 - seats)
    assert fit(sweep, {1: 0}, power=FIRTH)[0] == pytest.approx(np.log(20.5 / 0.5))


def test_known_strengths_and_seat_advantage_are_recovered():
    truth = np.array([0, 100, 300.0])
    played = simulate(World("", 3, seat=80), truth, 4000, np.random.default_rng(1))
    ratings, seat = rate(*played, {0: 0}).ratings, seat_advantage(*played)
    assert [each.estimate for each in ratings] == pytest.approx(truth, abs=10)
    assert seat.low < 80 < seat.high < 95


def test_a_long_chain_is_not_squeezed():
    world, random = World("", 15, chain=True), np.random.default_rng(4)
    truth = np.linspace(0, 2672, 15)
    tops = [rate(*simulate(world, truth, 20, random), {0: 0}).ratings[-1] for _ in range(100)]
    assert np.median([each.estimate for each in tops]) == pytest.approx(2672, rel=0.04)
    assert np.mean([each.low < 2672 < each.high for each in tops]) >= 0.93


@pytest.mark.parametrize(("games", "most"), [(20, 1), (200, 0.97)])
@pytest.mark.slow
def test_intervals_hold_the_truth(games, most):
    _, differences, _ = measure(WORLDS[2], games, runs=300, seed=5)
    assert 0.93 <= differences <= most


@pytest.mark.parametrize("world", FEW_MAPS, ids=lambda world: world.name)
@pytest.mark.slow
def test_intervals_hold_the_truth_on_few_maps(world):
    _, differences, _ = measure(world, 200, runs=200, seed=5)
    assert differences >= 0.93


@pytest.mark.parametrize("entrants", [2, 4, 14])
@pytest.mark.sample(2)
def test_intervals_cover_every_outcome_of_unfinished_games(entrants):
    random = np.random.default_rng(entrants)
    games, units = simulate(World("", entrants), random.uniform(0, 400, entrants), 8, random)
    unfinished = np.zeros(len(games.score), bool)
    unfinished[random.choice(len(unfinished), 4, replace=False)] = True
    wide = rate_with_unfinished(
        games, units, {0: 0}, unfinished=unfinished, counted=unfinished | True
    )
    for outcome in product((0, 1), repeat=4):
        games.score[unfinished] = outcome
        ended = rate(games, units, {0: 0})
        for outer, inner in zip(chain(*wide.differences), chain(*ended.differences), strict=True):
            assert outer.low < inner.estimate + 1e-6 and inner.estimate - 1e-6 < outer.high
            # A game between two others can move an interval's width a little.
            slack = 0.05 * (inner.high - inner.low) * (entrants > 2) + 1e-6
            assert outer.low - slack < inner.low and inner.high < outer.high + slack


def test_a_rotation_is_one_unit():
    """The same score, from games that go together or against each other."""
    together = duel(*[(1, 1), (0, 0)] * 100).ratings[0]
    apart = duel(*[(1, 1), (0, 0), (1, 0), (0, 1)] * 50).ratings[0]
    assert together.high / apart.high == pytest.approx(2**0.5, rel=0.02)


@pytest.mark.parametrize(("won", "lost"), [(9, 1), (10, 0), (40, 0), (30, 10)])
def test_the_inner_bound_is_a_little_more_cautious_than_wilsons(monkeypatch, won, lost):
    monkeypatch.setattr(intervals, "_PRIOR_ROTATIONS", 1e9)
    low = duel(*[(1, 1)] * won, *[(0, 0)] * lost).ratings[0].low
    exact, wilson = (
        binomtest(won, won + lost).proportion_ci(method=method).low
        for method in ("exact", "wilson")
    )
    assert exact - 0.05 < 1 / (1 + 10 ** (-low / 400)) <= wilson


def test_a_perfect_record_has_one_bound_which_rises_with_the_games():
    few, some, many = (duel(*[(1, 1)] * n) for n in (1, 10, 100))
    assert [each.rank_range(0) for each in (few, some, many)] == [(1, 2), (1, 1), (1, 1)]
    assert few.ratings[0].low < 0 < some.ratings[0].low < many.ratings[0].low
    assert some.ratings[0].open_above and not some.ratings[0].open_below
    assert some.differences[1][0].open_below
    assert not duel(*[(1, 1)] * 9, (1, 0.5)).ratings[0].open_above


def test_games_that_all_come_out_level_claim_no_certainty():
    for level in ((0.5, 0.5), (1, 0)):
        rating = duel(*[level] * 10).ratings[0]
        assert rating.estimate == pytest.approx(0, abs=1e-6) and rating.high > 100


def test_mean_places_are_covered():
    random, hits = np.random.default_rng(3), []
    for _ in range(500):
        places = random.choice([1, 2, 3], (5, 3), p=[0.6, 0.3, 0.1]).mean(1)
        interval = mean_place(places.tolist(), 3)
        hits.append(1 <= interval.low <= 1.5 <= interval.high <= 3)
    assert np.mean(hits) >= 0.95
    assert mean_place([1.0] * 5, 3).high > 1.5 > mean_place([1.0] * 50, 3).high


@pytest.mark.slow
def test_the_detectable_gap_is_detected_four_times_in_five():
    world = World("", 2, seat=0, draws=0, suits_entrant=0, suits_seat=0)
    random = np.random.default_rng(2)
    block, *_ = simulate(world, np.zeros(2), 1, random)
    gap = detectable_gap(block, 50, np.zeros(2), {1: 0}, (0, 1))
    runs = (rate(*simulate(world, np.array([gap, 0]), 50, random), {1: 0}) for _ in range(400))
    assert 0.72 < np.mean([each.ratings[0].low > 0 for each in runs]) < 0.86
    assert detectable_gap(block, 1, np.zeros(2), {1: 0}, (0, 1)) is None
    assert detectable_gap(block, 50, np.zeros(2), {1: 0}, (0, 1), maps=10) > 1.5 * gap
