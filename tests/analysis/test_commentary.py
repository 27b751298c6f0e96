"""The review's sentences, from facts that are given."""

from pathlib import Path

import pytest

from llm_arena.results.analysis import commentary, wording
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.habits import SeatHabits
from llm_arena.results.analysis.judgements import Better, Consequences, Judgement, Punishment
from llm_arena.results.analysis.profiles import loss_difference, profiles_of
from llm_arena.results.analysis.report import entrant_report
from llm_arena.results.analysis.running import ReviewedGame
from llm_arena.results.analysis.story import story
from llm_arena.results.stats.rates import paired_difference


def turn(number=0, seat=1, truth=50, before=50, loss=0, played=None, best=None, **more):
    better = best and Better(at=0, actions=[], calls=[], consequences=best, instead_of=played)
    figures = {"before": before, "after": before - loss, "loss": loss, "luck": 0, "weight": 1}
    figures["true_before"] = truth
    return Judgement(seat=seat, turn=number, true_chance=truth, better=better, **figures | more)


def player(judged=(), **habits):
    file = GameFile(Path(), "g", ("a", "b"), ("classic rules", ""))
    game = ReviewedGame(file, [SeatHabits(**habits), SeatHabits()], list(judged), None)
    return next(each for each in profiles_of([game]) if each.name == "a")


@pytest.mark.parametrize(("found", "word"), [(True, "found"), (False, "missed")])
def test_an_exposed_unit_is_named_with_its_killer_and_its_refuge(found, word):
    played = Consequences(loses=["S2"], killers={"S2": "a hasted Warrior"}, places={"S2": (4, 4)})
    best = Consequences(places={"S2": (3, 4)}, behind={"S2": "W3"})
    reply = Punishment(at=0, actions=[], calls=[], found=found)
    judged = turn(loss=20, played=played, best=best, causes={"exposure": 20}, reply=reply)
    assert commentary.explanation(judged) == (
        "Left S2 where a hasted Warrior kills it; the better turn keeps S2 behind W3. "
        f"The opponent {word} the punishing reply."
    )


def test_an_explanation_tells_a_forgone_kill_from_a_unit_that_is_risked():
    played, best = Consequences(kills=["eW4"]), Consequences(kills=["eM2"], loses=["W1"])
    judged = turn(loss=19.9, played=played, best=best, causes={"attacks": 19.9})
    assert "gave away 20 points" in commentary.change(judged)
    assert commentary.explanation(judged) == (
        "Missed a kill: the better turn kills eM2. In exchange, the better turn gives up killing "
        "eW4, and stands to lose W1."
    )


def test_a_game_without_a_blunder_is_told_by_what_changed_hands():
    conceded = Consequences(loses=["the Building at (6,6)"])
    turns = [turn(0, truth=45, before=45, loss=3, causes={"captures": 3}, incomes=(250, 250))]
    turns.append(turn(1, truth=25, outcome=conceded, incomes=(250, 350)))
    turns += [turn(n, truth=35 - 7 * n, incomes=(250, 350)) for n in range(2, 6)]
    told = story(turns, ["a", "b"])
    assert "a (player 1) went from 45% to 0%" in told and "with no one blunder" in told
    assert told.count("took the Building at (6,6)") == 1 and "earned more to the end" in told


def test_the_shown_chance_does_not_swing_with_who_is_to_move():
    turns = [turn(n // 2, seat=1 + n % 2, true_before=57, truth=43) for n in range(6)]
    turns.append(turn(3, true_before=57, truth=0, ends_game=True))
    assert [each.shown_chance(2) for each in turns] == [50] * 6 + [100]


def test_a_turn_of_a_lost_game_is_never_among_the_worst():
    facts = {"played": Consequences(), "best": Consequences()}
    turns = [turn(0, true_before=30, truth=4, loss=6, **facts), turn(1, truth=2, loss=15, **facts)]
    assert [each.turn for _, each in player(turns).worst_turns()] == [0]


def causes_of(turns):
    report = dict(entrant_report(player(turns, turns=len(turns)), None))
    return report["Costliest causes"][1:]


@pytest.mark.parametrize("late", [{"truth": 2}, {"truth": 97}, {"before": 9}])
def test_only_open_turns_count_in_the_loss_the_causes_and_the_labels(late):
    turns = [
        turn(0, loss=6, causes={"exposure": 6}),
        turn(1, loss=8, causes={"attacks": 8}, **late),
    ]
    judged = player(turns)
    assert (judged.loss, judged.causes["exposure"], judged.causes["attacks"]) == (6, 6, 0)
    assert [each.label for each in turns] == ["inaccuracy", None] and turns[1].verdict != "sound"


def test_throwing_away_a_won_game_counts():
    assert turn(true_before=97, truth=40, before=96, loss=50).label == "blunder"


def test_causes_are_named_though_there_is_too_little_to_judge_the_loss():
    facts = {"played": Consequences(), "best": Consequences(buys=["Warrior"])}
    turns = [turn(loss=30, weight=0.3, causes={"purchases": 30}, **facts)]
    ((words, example),) = causes_of(turns)
    assert player(turns).loss is None and words.endswith("30 of the 30.")
    assert "Bought nothing; the better turn buys a Warrior." in example.what


def test_a_wasted_ability_is_named():
    facts = {"played": Consequences(spells=["haste on W1"]), "best": Consequences()}
    said = commentary.explanation(turn(loss=6, causes={"other": 6}, **facts))
    assert said == "Used haste on W1; the better turn saves that."


def test_a_resignation_is_not_put_down_to_where_units_stand():
    facts = {"played": Consequences(resigns=True), "best": Consequences()}
    ((words, example),) = causes_of(
        [turn(loss=50, causes={"other": 50}, outcome=facts["played"], **facts)]
    )
    assert "resigned or forfeited" in words and "It resigned" in example.what


def test_a_causes_example_speaks_of_that_cause():
    bought = {"played": Consequences(buys=["Warrior"]), "best": Consequences()}
    moved = {"played": Consequences(places={"W1": (0, 0)})}
    moved["best"] = Consequences(places={"W1": (2, 0)})
    turns = [turn(0, loss=9, causes={"other": 9}, **bought)]
    ((_, example),) = causes_of([*turns, turn(1, loss=6, causes={"other": 6}, **moved)])
    assert "has W1 on (2,0)" in example.what


def test_a_hoard_is_named_though_every_building_was_used():
    hoarder = player(turns=30, gold_kept=30 * 4000, attacks=90, seizures=9)
    (said,) = wording.shortcomings(hoarder)
    assert said.startswith("It hoards gold: it ends a turn with 4,000 on average")


def test_a_difference_in_loss_has_no_end_beyond_what_can_be_lost():
    def game(key, *losses):
        file = GameFile(Path(), key, ("a", "b"), ("classic rules", ""))
        turns = [turn(seat=seat, loss=loss) for seat, loss in enumerate(losses, 1)]
        return ReviewedGame(file, [SeatHabits()] * 2, turns, None)

    gap = loss_difference(*profiles_of([game("g", 0, 40), game("h", 30, 0)]))
    assert gap == (2, -5, -100, 100)


def test_pairing_removes_what_two_samples_share():
    first, second = [(12, 1), (32, 1), (52, 1)], [(10, 1), (30, 1), (50, 1)]
    assert paired_difference(first, second) == pytest.approx((2, 0))
    # The differences are -38, 2 and 42, and Student's t is 4.303.
    assert paired_difference(first, second[::-1])[1] == pytest.approx(4.303 * 40 / 3**0.5, 0.001)
