import json

import pytest

from llm_arena import MismatchError, analyse, play_match, resume_match, verify
from llm_arena.match.outcome import AdjudicatedGame, Adjudication
from llm_arena.records.summary import read_summary
from llm_arena.review.loading import load_review
from tactics_engine.actions import END_TURN, RESIGN
from tactics_engine.dice import MedianDice
from tests.support.positions import position
from tests.support.runs import entries

AHEAD = "K1 K1 K1 K1 K1 K1 K1 K1 K1 . W2"
SETTLING = Adjudication().settling(True)


def passing(state, turns, adjudication=SETTLING):
    game = AdjudicatedGame(state, adjudication)
    for _ in range(turns):
        if not game.state.result:
            game.play(END_TURN, MedianDice())
    return game


def test_a_long_lead_ends_the_game_after_three_turns_of_each_player():
    state = position(AHEAD, max_turns=30).state
    assert passing(state, 5).state.result is None
    assert passing(state, 6).state.result == ((1,), "settled")
    assert passing(state, 12, Adjudication()).state.result is None


def test_gold_counts_for_the_side_that_is_behind():
    state = position(AHEAD, max_turns=30).state
    state.gold[2] = 5000
    assert passing(state, 12).state.result is None
    state.gold[1], state.gold[2] = 50_000, 0
    assert passing(state, 12).state.result.winners == (1,)


def test_a_leader_whose_hq_is_being_seized_plays_on():
    state = position(f"{AHEAD}/h1", max_turns=30).state
    state.structure_hp[state.army(2)[0].tile] = 20
    assert passing(state, 12).state.result is None


def test_a_lead_that_lapses_must_be_held_anew():
    game = passing(position(AHEAD, max_turns=30).state, 4)
    for gold in (9000, 0, 0, 0, 0, 0, 0):
        assert game.state.result is None
        game.state.gold[2] = gold
        game.play(END_TURN, MedianDice())
    assert game.state.result.reason == "settled"


def test_with_three_sides_it_must_lead_the_others_together():
    assert passing(position("K1 K1 K1 . K2 K2 . K3 K3", max_turns=30).state, 9).state.result is None
    game = passing(position("K1 " * 20 + ". W2 . W3", max_turns=30).state, 9)
    assert game.state.result == ((1,), "settled")


def test_a_margin_is_the_mean_lead_and_a_win_fills_the_turns_left():
    state = position("K1 K1 . K2", max_turns=10).state
    first, second = SETTLING.totals(state).values()
    lead = 100 * float((first - second) / (first + second))
    assert passing(state, 20, Adjudication()).margin() == pytest.approx(lead, abs=0.01)
    game = passing(state, 8, Adjudication())
    game.play(RESIGN, MedianDice())
    assert game.margin() == pytest.approx((4 * lead - 6 * 100) / 10, abs=0.01)


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    out = tmp_path_factory.mktemp("settled")
    return play_match(["bot:random", "bot:greedy"], seed=1, settle=True, out=out)


def test_a_settled_game_is_the_start_of_the_whole_one(settled, tmp_path):
    whole = play_match(["bot:random", "bot:greedy"], seed=1, out=tmp_path)
    short, long = (entries(each.dir, "action") for each in (settled, whole))
    assert (settled.reason, settled.winners, whole.winners) == ("settled", (2,), (2,))
    assert len(short) < len(long) and short == long[: len(short)]
    assert settled.turns == short[-1]["turn"] + 1
    assert read_summary(settled.dir).fingerprint != read_summary(whole.dir).fingerprint


def test_every_reader_sees_its_end(settled):
    assert verify(settled.dir).finished and verify(settled.dir / "replay.json").finished
    assert resume_match(settled.dir).reason == "settled"
    assert "wins by a decisive lead" in load_review(settled.dir).headline
    assert "stayed below" in analyse(settled.dir, effort=200, workers=1).games[0].summary


def edited(settled, folder, edit):
    lines = entries(settled.dir)
    edit(lines)
    path = folder / "transcript.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def test_a_game_cannot_be_settled_sooner(settled, tmp_path):
    def cut_a_turn(lines):
        last = max(n for n, line in enumerate(lines) if line["type"] == "turn")
        del lines[last:-1]

    with pytest.raises(MismatchError):
        verify(edited(settled, tmp_path, cut_a_turn))


def test_a_wrong_margin_is_found_and_a_missing_one_worked_out(settled, tmp_path):
    with pytest.raises(MismatchError, match="margin"):
        verify(edited(settled, tmp_path, lambda lines: lines[-1].update(margin=1.0)))
    assert verify(edited(settled, tmp_path, lambda lines: lines[-1].pop("margin"))).finished
    assert read_summary(tmp_path).margin == read_summary(settled.dir).margin < -50


@pytest.mark.parametrize("pack", ["standard", "terse", "coached", "unaided"])
def test_a_model_is_told_the_rule_only_where_it_holds(pack, server, tmp_path):
    for settle in (True, False):
        players = [server.player("chat", f"prompt={pack}"), "bot:random"]
        play_match(players, max_turns=1, settle=settle, out=tmp_path / str(settle))
        assert ("wins early" in server.requests[-1]["messages"][0]["content"]) == settle
