import json
from collections import Counter
from statistics import fmean
from typing import get_args

import pytest

from llm_arena import MismatchError, verify
from llm_arena.players.bots.ladder import LEVELS
from llm_arena.positions.levels import level_like, level_losses
from llm_arena.positions.making import choose_positions, make_positions
from llm_arena.positions.trials import trial_of
from llm_arena.schedule.positions import Grade, Theme, frozen_positions
from llm_arena.schedule.settings import UNTUNED_SEED
from tests.support.hostile import HOSTILE
from tests.support.runs import entries
from tests.support.server import Say, error

PASS = Say([("end_turn", {"notes": ""})])


def report(cli, *words):
    status, out, errors = cli(*words, "--json")
    assert status == 0, errors
    return json.loads(out)


def test_the_frozen_set_has_every_theme_grade_and_seat_from_games_of_its_own():
    frozen = frozen_positions()
    for quality, values in (
        ("theme", get_args(Theme)),
        ("grade", get_args(Grade)),
        ("seat", (1, 2)),
    ):
        counts = Counter(getattr(each, quality) for each in frozen)
        assert min(counts[value] for value in values) >= 10
    assert len({each.map for each in frozen}) == len(frozen)
    assert {len(each) for each in level_losses().values()} == {len(frozen)}
    assert [*level_losses()] == [name for name, level in LEVELS.items() if level.odds == 100]


def test_a_lead_in_reaches_its_turn_under_fog():
    for position in frozen_positions()[:4]:
        state = trial_of(position).game.state
        assert (state.turn, state.mover, state.fog) == (position.turn, position.seat, True)


@pytest.mark.parametrize("number", [4, 11, 17, 21])
def test_a_level_is_about_as_good_as_itself(number):
    like = level_like(frozen_positions(), fmean(level_losses()[f"level-{number}"]))
    assert abs(int(like.removeprefix("bot:level-")) - number) <= 1


@pytest.mark.slow
def test_positions_follow_from_the_seed():
    assert [*make_positions(UNTUNED_SEED, range(11, 12))] == [frozen_positions()[11]]
    assert [*choose_positions(5, 12, first=11)][0].map != frozen_positions()[11].map


@pytest.mark.slow
def test_a_run_gives_the_levels_their_shipped_losses(cli, tmp_path):
    scores = report(cli, "positions", "bot:level-5", "bot:level-20", "--count", 3, "--out", "run")
    assert [each["loss"] for each in scores["players"]] == [
        pytest.approx(fmean(level_losses()[name][:3]), abs=0.01) for name in ("level-5", "level-20")
    ]
    assert verify("run", bots=True).games == 6
    path = tmp_path / "run/report.json"
    path.write_text(path.read_text().replace('"loss": ', '"loss": 1', 1))
    with pytest.raises(MismatchError, match="loss is recorded as 1"):
        verify("run")


@pytest.mark.slow
def test_a_model_plays_one_turn_and_is_resumed_reported_and_not_rated(cli, server, tmp_path):
    server.hook = lambda body: error(401) if len(server.requests) > 1 else PASS
    player = server.player("chat", f"name={HOSTILE}")
    assert cli("positions", player, "--count", 2, "--concurrency", 1, "--out", "run")[0] == 3
    server.hook = lambda body: PASS
    (scores,) = report(cli, "resume", "run")["players"]
    assert (scores["positions"], scores["requests"], len(scores["costly"])) == (2, 2, 2)
    page = (tmp_path / "run/report.html").read_text()
    assert "<script" not in page and page.count("<figure>") == 4
    first = min(tmp_path.glob("run/games/*"))
    assert f"urn {frozen_positions()[0].turn + 1} " in entries(first, "message")[1]["text"]
    assert "give no ratings" in cli("leaderboard", "run")[2]


@pytest.mark.slow
def test_a_comparison_of_three_stops_once_each_two_are_told_apart(cli):
    players = ("bot:level-22", "bot:level-17", "bot:random")
    result = report(cli, "compare", *players, "--positions")
    assert [each["verdict"] for each in result["comparisons"]] == ["better"] * 3
    assert max(each["pairs"] for each in result["comparisons"]) < 60


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("positions bot:greedy --count 0", "1 to 2,000 positions"),
        ("compare bot:greedy bot:random --positions --puzzles", "either"),
        ("compare bot:greedy bot:random --positions --map ford", "its own positions"),
        ("compare bot:greedy bot:random bot:master", "With --positions it takes more"),
    ],
)
def test_bad_input(words, cause, cli):
    status, _, errors = cli(*words.split())
    assert status == 2 and cause in errors
