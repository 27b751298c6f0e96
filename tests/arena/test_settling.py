import json

import pytest

from llm_arena import InputError, leaderboard, play_match, verify
from llm_arena.game.outcome import Adjudication
from llm_arena.game.settling import USUAL_RULE, Scorekeeper
from llm_arena.records.summary import read_summary, summarise_folder
from llm_arena.runs.scheduling.prepare import prepare
from tactics_engine import Action, new_state, parse_map
from tactics_engine.actions import END_TURN
from tests.support.runs import entries, replay
from tests.support.tournaments import write_file

PLAYERS = ["bot:greedy", "bot:random"]


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    """One game, stopped once it is settled and played on."""
    folder = tmp_path_factory.mktemp("settling")
    return [play_match(PLAYERS, seed=3, settle=on, out=folder / str(on)) for on in (True, False)]


def test_a_settled_game_is_the_same_game_stopped_early(games):
    stopped, whole = games
    assert (stopped.reason, stopped.winners) == ("settled", whole.winners)
    assert stopped.turns < whole.turns
    early, late = (replay(each.dir) for each in games)
    assert early["actions"] == late["actions"][: len(early["actions"])]
    assert early["fingerprint"] == late["fingerprint"]
    (end,) = entries(stopped.dir, "end")
    assert end["engine"] is None and "margin" not in end
    assert verify(stopped.dir).finished and verify(stopped.dir / "replay.json").finished


def test_the_margin_does_not_depend_on_stopping(games):
    stopped, whole = (read_summary(each.dir).margin for each in games)
    assert 50 < stopped == whole < 100


@pytest.mark.parametrize("rules", ["classic", "march", "orders"])
def test_the_margin_noted_in_play_is_that_of_playing_the_record_again(rules, tmp_path):
    play_match(PLAYERS, seed=3, max_turns=6, rules=rules, out=tmp_path)
    assert read_summary(tmp_path).margin == summarise_folder(tmp_path).margin not in (None, 0)


def test_a_game_is_not_played_again_for_its_margin(tmp_path, monkeypatch):
    monkeypatch.delattr(Scorekeeper, "play")
    assert verify(play_match(PLAYERS, seed=3, max_turns=3, out=tmp_path).dir).finished


def test_a_margin_written_into_a_transcript_is_not_believed(tmp_path):
    play_match(PLAYERS, seed=3, max_turns=3, out=tmp_path)
    margin, path = read_summary(tmp_path).margin, tmp_path / "transcript.jsonl"
    path.write_text(path.read_text().replace('"type":"end",', '"type":"end","margin":99.0,'))
    assert '"margin"' in path.read_text() and read_summary(tmp_path).margin == margin


def test_a_model_is_told_nothing_of_it(server, model, tmp_path):
    for settle in (False, True):
        play_match(
            [model("m"), "bot:random"],
            seed=1,
            max_turns=1,
            settle=settle,
            out=tmp_path / str(settle),
        )
    half = len(server.requests) // 2
    assert half and server.requests[:half] == server.requests[half:]


def test_settled_games_share_a_board_with_the_rest(tourney):
    runs = [tourney(PLAYERS, settle=on, max_turns=12, first_seed=int(on)) for on in (True, False)]
    (board,) = leaderboard(*(each.dir for each in runs)).boards
    assert board.games == 4 and board.players[0].margin.mean == -board.players[1].margin.mean > 0


def keeper_after(gold, turns):
    """Seat 1 has two Buildings more, and buys a Warrior. Nobody else does anything."""
    start = new_state(parse_map("h_1,b_1,b_1,p,p,h_2"), max_turns=10)
    start.gold[2] = gold
    scores = Scorekeeper(start, Adjudication(), USUAL_RULE)
    for action in [Action("create_unit", target=(1, 0), choice="W"), *[END_TURN] * 2 * turns]:
        scores.play(action, ())
    return scores


def test_a_lead_must_last_and_outweigh_the_others_gold():
    assert (keeper_after(0, 2).settled, keeper_after(0, 3).settled) == ((), (1,))
    assert keeper_after(1000, 3).settled == ()


def test_a_margin_is_the_mean_lead_until_the_turn_limit():
    lead = (200 + 3 * 350 - 3 * 150) / (200 + 3 * 350 + 3 * 150)
    assert keeper_after(9000, 4).margin([2]) == pytest.approx(10 * (4 * lead - 6), abs=0.01)
    assert keeper_after(0, 8).margin([1]) == pytest.approx(10 * (3 * lead + 7), abs=0.01)


def test_only_unattended_games_of_two_sides_are_settled(cli):
    with pytest.raises(InputError, match="two sides"):
        play_match(["bot:random"] * 3, settle=True)
    assert "played to its end" in cli("match", "human", "bot:random", "--settle")[2]


@pytest.mark.parametrize("format", ["round-robin", "gauntlet"])
def test_the_second_suite_plays_no_bot_against_a_bot(cli, model, tmp_path, format):
    settings = {"players": [model("m")], "suite": "standard-v2", "format": format}
    plan = prepare(settings).plan
    assert len(plan.stages[0].meetings) == 7 and all((0,) in m for m in plan.stages[0].meetings)
    assert plan.config.settle == USUAL_RULE
    file = write_file(tmp_path / "t.toml", **settings)
    assert json.loads(cli("tournament", file, "--dry-run", "--json")[1])["games"] == 140


@pytest.mark.slow
def test_a_dry_run_allows_for_odds(cli, model, tmp_path):
    def foreseen(bot):
        file = write_file(tmp_path / "t.toml", players=[model("m"), bot], seeds=20)
        return json.loads(cli("tournament", file, "--dry-run", "--json")[1])

    even, odds = foreseen("bot:master"), foreseen("bot:master,odds=400")
    assert not any("no other board" in each for each in even["warnings"])
    assert any("no other board" in each for each in odds["warnings"])
    assert odds["input_tokens"] != even["input_tokens"]
