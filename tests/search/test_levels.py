from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean

import pytest

from benchmarks.levels import fit, read_results, table
from llm_arena import InputError, play_match, verify
from llm_arena.players.bots import BOTS
from llm_arena.players.bots.champion import Champion, Skill
from llm_arena.players.bots.ladder import LEVELS, ratings
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.search import Style, best_turn
from tactics_engine.actions import END_TURN
from tests.search.test_search import game_in_progress
from tests.support.bots import wins_from_both_seats

TOP = [*LEVELS][-1]


@pytest.mark.sample(1)
@pytest.mark.parametrize("lower", [2, 7, 13, 16])
def test_a_level_beats_one_far_below_from_both_seats(lower):
    assert wins_from_both_seats(f"level-{lower + 5}", f"level-{lower}", seed=UNTUNED_SEED)


def test_every_bot_has_a_rating_within_its_interval():
    assert ratings().keys() == BOTS.keys()
    assert ratings()["greedy"] == (1000, 1000, 1000)
    assert all(low <= rating <= high for rating, low, high in ratings().values())


def test_the_shipped_ratings_and_the_manual_follow_from_the_games():
    for name, rating in fit(read_results()).items():
        assert ratings()[name].rating == pytest.approx(rating, abs=1)
    assert table(ratings()) in (Path(__file__).parents[2] / "docs/bots.md").read_text()


def test_the_ladder_has_no_gaps_and_ends_far_above_master():
    results = read_results()
    assert all(0.6 <= fmean(results[upper, lower]) <= 0.8 for lower, upper in pairwise(LEVELS))
    assert ratings()[TOP].rating >= ratings()["master"].rating + 1000


def test_the_top_levels_have_odds_which_a_user_can_multiply():
    assert resolve(f"bot:{TOP}").odds == 127
    assert resolve(f"bot:{TOP},odds=150").odds == 190
    assert resolve(f"bot:{TOP}").fingerprint != resolve(f"bot:{TOP},odds=150").fingerprint


def test_a_level_that_forgets_units_plays_only_legal_actions(tmp_path):
    result = play_match(["bot:level-1", "bot:level-8"], seed=2, max_turns=12, out=tmp_path)
    assert verify(result.dir, bots=True).finished


def test_what_is_forgotten_gets_no_order():
    view = game_in_progress(1, 8).view(1)
    assert Champion(Random(0), Skill(1)).next_action(view) != END_TURN
    assert Champion(Random(0), Skill(1, forgets=100)).next_action(view) == END_TURN


def test_only_temperature_varies_a_first_plan():
    view = game_in_progress(1, 8).view(1)

    def plans(temperature):
        style = Style(replies=False, guesses=False, temperature=temperature)
        return {best_turn(view, 1, seed=seed, style=style).actions for seed in range(5)}

    assert (len(plans(0)), len(plans(30))) == (1, 5)


def test_a_level_that_does_not_exist_gets_the_range():
    with pytest.raises(InputError, match=f"bot:champion, and bot:level-1 to bot:{TOP}[.]$"):
        resolve("bot:level-0")
