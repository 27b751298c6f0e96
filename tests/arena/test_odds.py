import json

import pytest

from llm_arena import Env, InputError, MismatchError, OwnPlayer, play_match, verify
from llm_arena.players.bots.greedy import Greedy
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.match.setup import set_up
from tactics_engine import load_state, save_state
from tests.support.runs import replay


def earnings(result, seat):
    events = [event for action in replay(result.dir)["actions"] for event in action["events"]]
    return [each["gold"] for each in events if each["type"] == "earned" and each["seat"] == seat]


@pytest.mark.parametrize("rules", ["classic", "march"])
def test_a_bot_with_odds_collects_that_share_of_its_income(rules, tmp_path):
    players = ["bot:random", "bot:random,odds=151"]
    result = play_match(players, seed=1, rules=rules, max_turns=2, out=tmp_path)
    assert (earnings(result, 1), earnings(result, 2)) == ([250], [377, 377])
    assert verify(result.dir, bots=True).finished


def test_odds_apply_to_an_income_that_comes_before_the_first_move(tmp_path):
    (rules := tmp_path / "rules.json").write_text('{"begin_first_turn": true}')
    start = set_up(["bot:greedy,odds=200", "bot:greedy"], rules=rules).opening()
    assert start.gold[1:] == [750, 250]
    assert load_state(save_state(start)).odds == {1: 200}


def test_odds_are_the_entrants_and_not_the_games(tmp_path):
    plain, odd = resolve("bot:greedy"), resolve("bot:greedy, ODDS = 150%")
    assert (odd.name, odd.odds) == ("bot:greedy,odds=150", 150)
    assert odd.fingerprint != plain.fingerprint and resolve("bot:greedy,odds=100") == plain
    assert set_up([plain, odd]).fingerprint == set_up([plain, plain]).fingerprint
    played = play_match(["bot:greedy", "bot:greedy,odds=150"], max_turns=3, out=tmp_path)
    assert set_up([plain, plain], start_from=played.dir, at=2).opening().odds == {}


def test_greedy_with_odds_is_not_the_anchor(tourney):
    (board,) = tourney(["bot:greedy,odds=300", "bot:random"], seeds=4).leaderboard.boards
    assert board.anchor is None


@pytest.mark.parametrize("pack", ["standard", "terse", "unaided", "coached"])
def test_the_opponent_is_told(pack):
    def system(opponent):
        with Env([None, opponent], prompt=pack) as env:
            return env.reset(seed=1).messages[0]["content"]

    assert "Player 2 plays at odds: its income is 150%" in system("bot:greedy,odds=150")
    assert "odds:" not in system("bot:greedy")


def test_a_pack_that_keeps_quiet_about_odds_is_refused(tmp_path, tourney, model):
    (tmp_path / "pack.toml").write_text('extends = "standard"')
    (tmp_path / "system.jinja").write_text("Play well.")
    with pytest.raises(InputError, match="does not say that a bot has odds"):
        Env([None, "bot:greedy,odds=150"], prompt=tmp_path).reset()
    with pytest.raises(InputError, match="does not say that a bot has odds"):
        tourney([model("a", f"prompt={tmp_path}"), "bot:greedy,odds=150"])
    assert not Env([None, "bot:greedy"], prompt=tmp_path).reset().done


@pytest.mark.parametrize("odds", ["0", "-5", "1.5", "lots", "10001", "1e3", "\u0661\u0665"])
def test_bad_odds_are_refused(odds):
    with pytest.raises(InputError, match="odds= takes a percentage"):
        resolve(f"bot:greedy,odds={odds}")


def test_verify_finds_odds_that_were_struck_from_the_entrant(tmp_path):
    play_match(["bot:greedy", "bot:greedy,odds=150"], max_turns=2, out=tmp_path)
    first, *rest = (path := tmp_path / "transcript.jsonl").read_text().splitlines()
    header = json.loads(first)
    del header["players"][1]["odds"]
    path.write_text("\n".join([json.dumps(header), *rest, ""]))
    with pytest.raises(MismatchError, match="odds are not those of its players"):
        verify(tmp_path)


class Forgetful(Greedy):
    def next_action(self, view):
        if view.last_seen:
            raise ValueError("an enemy has left sight")
        return super().next_action(view)


def test_a_script_is_shown_the_enemies_that_left_sight(tourney):
    run = tourney([OwnPlayer("mine", Forgetful), "bot:random"], max_turns=25)
    assert "an enemy has left sight" in str(run.reasons)
