import re
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import llm_arena
from benchmarks import fairness, games, ladder, levels, rule_sets
from benchmarks.analysis import remarks
from benchmarks.flaws import FLAWS
from benchmarks.games import Pairing, Played, pair_scores, paired, percent, play, play_all
from benchmarks.scaling.__main__ import growth
from benchmarks.scaling.inputs import Inputs
from benchmarks.scaling.rows import ROWS
from benchmarks.server import scripted_player
from benchmarks.shirkers import SHIRKERS
from llm_arena import play_match
from llm_arena.cli.main import app
from tests.support.runs import replay


@pytest.mark.sample(1)
@pytest.mark.parametrize("players", [("tactician", "greedy"), ("random", "greedy", "tactician")])
def test_a_benchmark_game_is_the_match_with_that_seed(players, tmp_path):
    played = play(Pairing(players, seed=5, fog=True))
    result = play_match([f"bot:{name}" for name in players], seed=5, out=tmp_path)
    assert (played.winners, played.turns) == (result.winners, result.turns)
    actions = replay(result.dir)["actions"]
    moves = [each["seat"] for each in actions if each["action"]["kind"] == "move"]
    assert [orders["move"] for orders in played.orders] == [
        moves.count(seat) for seat in range(1, len(players) + 1)
    ]


def test_playing_on_leaves_the_verdict_at_the_limit_as_it_was():
    stopped = play(Pairing(("hides", "never builds"), 1, fog=False))
    longer = play(Pairing(("hides", "never builds"), 1, fog=False, play_on_to=33))
    assert (stopped.winners, stopped.at_limit, stopped.turns) == ((1,), True, 30)
    assert (longer.winners, longer.orders, longer.later_winners) == ((1,), stopped.orders, ())


@pytest.mark.parametrize("name", SHIRKERS)
def test_stalling_loses_to_greedy(name):
    assert pair_scores([play(each) for each in paired(name, "greedy", 2, fog=True)]) == [0]


@pytest.mark.slow
@pytest.mark.parametrize(("upper", "lower"), [("tactician", "greedy"), ("hasty", "tactician")])
def test_each_rung_wins_from_both_seats(upper, lower):
    assert pair_scores([play(each) for each in paired(upper, lower, 2, fog=True)]) == [1]


def test_scores_count_a_draw_as_half_and_a_seed_as_one_unit():
    won, lost, drawn = (Played(winners, False, 1, [], []) for winners in ([1], [2], []))
    assert pair_scores([won, lost, won, won, drawn, won]) == [1, 0.5, 0.25]
    assert percent([1, 0] * 50) == "50.0% ± 10"


def test_ratings_follow_from_the_scores_and_widen_away_from_the_anchor():
    scores = [1, 0.5] * 50
    found = levels.rate(dict.fromkeys([("a", "greedy"), ("b", "a"), ("greedy", "c")], scores))
    assert {name: each.rating for name, each in found.items()} == {
        "c": 809, "greedy": 1000, "a": 1191, "b": 1382,
    }  # fmt: skip
    widths = {name: each.high - each.low for name, each in found.items()}
    # A standard error of 2.5% is 23 points there. On the same maps, the errors of two steps add up.
    assert widths == pytest.approx({"greedy": 0, "a": 91, "b": 182, "c": 91}, rel=0.1)


def test_a_journal_spares_the_games_in_it(tmp_path, monkeypatch):
    pairings, journal = paired("greedy", "random", 2, fog=False), tmp_path / "journal"
    first = play_all(pairings, journal)
    monkeypatch.setattr(games, "play", None)
    assert pair_scores(play_all(pairings, journal)) == pair_scores(first) == [1]


@pytest.mark.parametrize(
    ("module", "arguments", "shown"),
    [
        (ladder, "duels --bots random greedy", "100.0%"),
        (ladder, "duels --bots random greedy --rules march --fog no", "greedy v random, march"),
        (fairness, "seats --bots greedy --maps courtyard", "courtyard"),
        (rule_sets, "seats --rules orders --bots greedy", "a classic game's"),
    ],
)
def test_the_commands_print_their_figures(module, arguments, shown, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["benchmark", *arguments.split(), "--games", "2"])
    module.main()
    assert shown in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("flaw", [name for name in FLAWS if name != "wanders off"])
def test_a_planted_flaw_is_held_against_its_player_alone(flaw):
    blamed = [each for each in remarks(flaw, 12, 0, None) if FLAWS[flaw][1] in each]
    assert len(blamed) == 1 and not blamed[0].startswith("tactician")


@pytest.mark.slow
def test_the_benchmarks_server_plays_a_match(tmp_path):
    with scripted_player() as player:
        result = play_match([player, "bot:random"], map="ford", max_turns=2, out=tmp_path)
    assert (result.status, result.players[0].requests) == ("finished", 2)


def test_every_command_and_function_has_a_row_in_the_scaling_benchmark():
    commands = get_command(app).commands
    names = {
        f"{name} {part}".strip()
        for name, command in commands.items()
        for part in getattr(command, "commands", [""])
    }
    names |= {f"{name}()" for name in llm_arena.__all__ if not name.endswith("Error")}
    assert names - ROWS.keys() == set()


def test_growth_leaves_out_the_cost_of_starting():
    assert (growth(1, 2, 11), growth(1, 2, 101), growth(1, 1.01, 2)) == ("10.0", "100.0", "")


@pytest.mark.slow
def test_a_row_is_measured_and_a_failure_is_not(tmp_path):
    with Inputs(tmp_path) as inputs:
        used = ROWS["leaderboard()"].run(inputs, 2)
        assert used.cpu > 0 and used.megabytes > 0
        with pytest.raises(AssertionError, match="nowhere"):
            ROWS["verify"]._replace(text="verify nowhere").run(inputs, 2)


def test_no_benchmark_imports_a_test():
    sources = [path.read_text() for path in Path(games.__file__).parent.rglob("*.py")]
    assert sources and not re.findall(r"(?m)^\s*(?:from|import) tests\b.*", "\n".join(sources))
