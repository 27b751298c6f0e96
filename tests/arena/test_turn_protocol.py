import pytest

from llm_arena.game.messages import Reply, ToolCall
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.turn import Limits
from tactics_engine import Action
from tactics_engine.dice import LoadedDice
from tactics_engine.opening import TWO_V_TWO
from tests.support.positions import position
from tests.support.tables import Orders, Played, reply


def field(**settings):
    return position("W1 . . W2\nW1 . . .\nb1 . . W2", **settings)


def test_one_reply_may_carry_the_whole_turn():
    played = Played(field(), "move W1 2 0; attack W1 eW1; create_unit W 0 2; end_turn")
    assert played.results == ["accepted"] * 4
    assert [len(request.messages) for request in played.requests] == [1, 1]


def test_each_turn_is_fresh_with_the_same_system_prompt_and_tools():
    moves = Orders([Action("move", (3, 0), (2, 0))])
    played = Played(field(), "wait W1", "wait W2", "end_turn Hold-the-left", others=[moves])
    first, second, third, next_turn = played.requests
    assert {(each.system, str(each.tools)) for each in played.requests} == {
        (first.system, str(first.tools))
    }
    assert third.messages[:3] == second.messages and second.messages[:1] == first.messages
    (message,) = next_turn.messages
    assert "eW1 moved to (2,0)." in message.text
    assert message.text.endswith("Your notes:\nHold-the-left")
    assert "waited" not in message.text


def test_a_refusal_gives_code_cause_and_options_and_skips_only_that_unit():
    played = Played(field(), "move W1 3 1; attack W1 eW1; move W2 1 1")
    assert played.results == ["out_of_reach", "earlier_refusal", "accepted"]
    assert (played.tally.refused, played.tally.skipped, played.tally.faults) == (
        1,
        1,
        {"illegal": 1},
    )
    text = played.said("tool")[0]
    assert text.startswith("Refused (out_of_reach): W1 has no route to (3,1) within its move of 3.")
    assert "attack eW1 from (2,0): deals 7, takes 5" in text


def test_the_unit_can_try_again_in_the_next_reply():
    assert Played(field(), "move W1 3 1", "move W1 1 0").results == ["out_of_reach", "accepted"]


def test_end_turn_is_held_after_a_refusal():
    played = Played(field(), "seize W1; end_turn; wait W2", "end_turn")
    assert played.results == ["no_structure", "react_first", "end_turn_held", "accepted"]


def test_end_turn_is_not_held_if_nothing_can_be_done():
    played = Played(position("W1 . . W2"), "wait W1; seize W1; end_turn; wait W1")
    assert played.results == ["accepted", "already_acted", "accepted", "turn_over"]


def test_end_turn_is_held_after_a_sighting_and_the_options_are_renewed():
    scene = position("W1 . . . W2\nK1 . . . .", fog=True, explored=True)
    played = Played(scene, "move W1 1 0; end_turn")
    assert played.results == ["accepted", "react_first"]
    assert "You now see eW1 at (4,0)." in played.said("tool")[0]
    assert "attack eW1 from (3,0)(4,1): deals 8 with charge" in played.said("tool")[1]


@pytest.mark.parametrize(
    ("board", "calls", "held"),
    [
        # Nothing is left that bears on it: at most an attack on another enemy.
        ("W1 . . . W2\nW1 . W2 . .", "move W2 1 1; move W1 1 0", False),
        ("W1 . . . C2\nS1 o o o o", "wait S2; move W1 1 0", False),
        ("W1 . . . W2\nb1 . . . .", "move W1 1 0", True),
        ("W1 . . . W2\nS1 o o o o", "move W1 1 0", True),
        ("W1 . . . W2\n. A1 . . .", "move W1 1 0", False),  # it was listed already
        # It was listed, lost from sight, and seen again.
        ("W1 . . W1 . . W2\nW1 . . . . . .", "move W2 1 0; move W1 3 0", False),
    ],
)
def test_end_turn_is_held_only_for_news_that_can_be_acted_on(board, calls, held):
    played = Played(position(board, fog=True, explored=True), f"{calls}; end_turn")
    assert played.results[-1] == ("react_first" if held else "accepted")
    assert set(played.results[:-1]) == {"accepted"}


@pytest.mark.parametrize(("other", "held"), [("S1", False), ("K1", True)])
def test_an_enemy_found_where_it_was_last_seen_holds_end_turn_only_to_be_struck(other, held):
    scene = position(f". W1 . . W2\n{other} . . . .", fog=True, explored=True)
    played = Played(scene, "move W1 0 0; end_turn", "move W1 1 0; end_turn")
    assert "eW1 was at (4,0)" in played.said("user")[1]
    assert played.results[3] == ("react_first" if held else "accepted")


def test_calls_overtaken_by_an_ambush_are_not_counted():
    scene = position("B1 . . W2 . t\nB1 . . w w w\nB1 w w w w w", fog=True, explored=True)
    played = Played(scene, "move B1 5 0; seize B1; move B2 2 0; wait B2; move B3 5 2; end_turn")
    assert played.results == ["accepted", *["overtaken"] * 3, "impassable", "react_first"]
    assert played.tally.refused == 1


def test_calls_overtaken_by_a_death_are_not_counted():
    scene = position("W1 W2 W1 W2").set((1, 0), hp=1).set((2, 0), hp=1)
    played = Played(scene, "attack W1 eW1; attack W2 eW1; attack W2 eW2; wait W2; end_turn")
    assert played.results == ["accepted", "overtaken", "accepted", "overtaken", "accepted"]
    assert played.tally.refused == 0


def test_an_ambush_still_excuses_after_the_only_known_enemy_is_killed():
    scene = position("W1 B1 . . W2 . .\no o o o o o o\nW1 C2 . . . . .", fog=True, explored=True)
    played = Played(scene.set((1, 2), hp=1), "move B2 5 0; attack W3 eC1; move W1 3 0")
    assert played.results == ["accepted", "accepted", "overtaken"]


def test_a_plan_upset_by_a_death_or_an_evade_is_not_counted(monkeypatch):
    scene = position("S1 K1 . C2 W1 . W2").set((3, 0), hp=1)
    calls = "haste S1 K2; move K2 2 0; attack W3 eC1; attack K2 eC1; move K2 5 0"
    assert Played(scene, calls).results == [*["accepted"] * 3, *["overtaken"] * 2]
    monkeypatch.setattr("tests.support.tables.MedianDice", lambda: LoadedDice([1]))
    played = Played(position("R1 W2\nC1 ."), "attack R1 eW1; heal C2 R1")
    assert played.results == ["accepted", "overtaken"]


def test_an_enemy_that_only_left_sight_is_not_taken_for_dead():
    scene = position("B1 . . . . C2 W1 W2\nB1 . . . . . . .", fog=True, explored=True)
    calls = "attack W2 eW2; move B3 3 1; move B1 4 0; attack B1 eC1"
    assert Played(scene.set((6, 0), hp=1), calls).results == ["accepted"] * 4


@pytest.mark.parametrize("stop", ["cut_off", "declined", "malformed"])
def test_an_unfinished_reply_runs_no_calls(stop):
    played = Played(field(), reply("move W1 1 0; end_turn", stop))
    assert (played.results, played.of("action")) == (["unfinished_reply"] * 2, [])
    assert played.tally.faults == {stop: 1}
    assert len(played.requests[-1].messages) == 4


def test_a_reply_without_a_call_gets_a_nudge():
    played = Played(field(), Reply(text='move("W1", 1, 0)'), reply("", "cut_off"))
    assert played.tally.faults == {"no_call": 1, "cut_off": 1}
    assert "no tool call" in played.said("user")[1]
    assert "output limit" in played.said("user")[2]


def test_questions_only_read():
    played = Played(field(), "forecast W1 2 0 eW1; forecast W1 1 0 eW1; threats; move W1 1 0")
    assert played.results == ["answered", "out_of_range", "answered", "accepted"]
    assert played.said("tool")[0] == "W1 on eW1: deals 7, takes 5."
    assert "eW2 can hit" in played.said("tool")[2]


def test_models_cannot_cancel():
    played = Played(field(), "move W1 1 0; cancel W1")
    assert played.results == ["accepted", "unknown_tool"]
    assert "cancel" not in [tool.name for tool in played.requests[0].tools]


def test_the_call_limit_grows_with_the_army_and_is_stated():
    assert "Call limit 30." in Played(field()).said("user")[0]
    assert "Call limit 132." in Played(position("W1 " * 20 + "W2")).said("user")[0]


def test_a_large_army_can_be_played_one_call_at_a_time():
    scene = position("W1 " * 30 + "\n" + ". " * 30)
    calls = [f"{verb}" for n in range(30) for verb in (f"move W{n + 1} {n} 1", f"wait W{n + 1}")]
    assert Played(scene, *calls, "end_turn").forced == []


def test_the_call_limit_ends_the_turn_but_end_turn_is_free():
    limits = Limits(base_calls=1, calls_per_unit=1)
    assert Played(field(), "threats;" * 4 + "end_turn", limits=limits).forced == []
    played = Played(field(), "threats;" * 4, "wait W1", limits=limits)
    assert (played.results[-1], played.forced) == ("turn_over", ["call_limit"])
    assert "Your last turn was ended for you: too many calls." in played.said("user")[-1]


def test_a_flood_of_calls_ends_the_turn():
    played = Played(field(), "seize W1;" * 2000)
    assert played.forced == ["call_limit"]
    assert len(played.results) < 40


def test_megabytes_of_arguments_end_the_turn():
    huge = ToolCall(id="a", name="end_turn", arguments='{"notes": "%s"}' % ("x" * 3_000_000))
    played = Played(field(), Reply(calls=(huge,)))
    assert played.forced == ["reply_too_large"]
    assert len(played.requests[-1].messages[0].text) < 2000


def test_refusals_end_the_turn():
    played = Played(
        field(),
        "wait W9; wait W8; wait W7; wait W6; wait W5",
        "wait W9; wait W8; wait W7; wait W6; wait W5",
    )
    assert played.forced == ["refusal_limit"]


def test_replies_that_change_nothing_end_the_turn_only_in_a_row():
    assert Played(field(), *["threats"] * 4, "wait W1", *["threats"] * 4).forced == []
    assert Played(field(), *["threats"] * 5).forced == ["idle_replies"]


def test_three_idle_turns_in_a_row_forfeit():
    played = Played(field(), *[""] * 15)
    assert (played.outcome.winners, played.outcome.reason) == ((2,), "forfeit")
    assert Played(field(), *[""] * 10, "end_turn", *[""] * 10).outcome is None


def test_a_forfeit_in_a_team_game_leaves_the_partner_playing():
    scene = position("W1 . W2 . W3 . W4", teams=TWO_V_TWO, max_turns=5)
    played = Played(scene, *[""] * 15)
    assert played.forced[-2:] == ["forfeit", "eliminated"]
    assert (played.outcome.winners, played.outcome.turns) == ((2, 4), 5)


def test_a_turn_with_nothing_to_do_passes_without_a_request_and_its_news_is_kept():
    scene = position("W1 . . W2").set((0, 0), paralysis=2)
    moves = Orders([Action("move", (3, 0), (2, 0))], [Action("move", (2, 0), (1, 0))])
    played = Played(scene, others=[moves])
    (request,) = played.requests
    assert played.forced == ["nothing_to_do"] * 2
    assert request.messages[0].text.count("eW1 moved") == 2


def test_long_notes_are_cut():
    played = Played(field(), "end_turn " + "n" * 900)
    assert played.said("user")[-1].endswith("\n" + "n" * 800)
    assert played.tally.slips == 1


def test_resigning():
    assert Played(field(), "resign").outcome.reason == "resignation"


@pytest.mark.parametrize(("hp", "winners"), [(9, ()), (10, (1,)), (1, ())])
def test_adjudication_needs_a_lead_of_ten_percent(hp, winners):
    # Each has 495 for its HQ and 55 for a whole Cleric; player 1 has a hurt one besides.
    scene = position(
        "C1 C1 C2",
        max_turns=1,
        unit_data={"C": {"cost": 55, "health": 10}},
        headquarters_income=165,
    )
    scene.state.gold[2] = 10**6
    outcome = Played(scene.set((0, 0), hp=hp), "end_turn").outcome
    assert (outcome.winners, outcome.engine) == (winners, ((), "turn_limit"))
    assert outcome.reason == ("adjudication" if winners else "turn_limit")
    assert outcome.scores == (550 + 5.5 * hp, 550)


def test_adjudication_adds_up_a_team_and_draws_at_nothing_all():
    assert Adjudication().winners(position("W1 W3 B2 h4", teams=TWO_V_TWO).state) == ()
    assert Adjudication().winners(position("W1 B3 B2 h4", teams=TWO_V_TWO).state) == (1, 3)
    assert Adjudication().winners(position("h1 h2", headquarters_income=0).state) == ()
