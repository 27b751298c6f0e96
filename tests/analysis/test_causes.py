"""One fault in a small position, and the cause that its loss is put down to."""

import pytest

from tests.support.positions import position
from tests.support.reviews import begun, judged


def chief_cause(game):
    game.end()
    (turn,) = judged(game, effort=20_000)
    assert turn.label
    return next((cause for cause, lost in turn.causes.items() if lost > 0.6 * turn.loss), None)


@pytest.fixture
def skirmish():
    """The Barbarian can kill the wounded Mage in safety."""
    board = """
        h1 .  .  .  .  .  .  .  .  .  .  .
        W1 .  .  .  B1 .  .  .  .  .  W2 .
        W1 .  .  .  .  .  .  .  .  .  W2 h2
        .  .  .  .  M2 .  .  .  .  .  W2 .
    """
    return begun(position(board, gold=0).set((4, 3), hp=4))


def test_walking_into_reach_is_exposure_though_it_also_misses_a_kill(skirmish):
    skirmish.do("move", (4, 1), (8, 2))
    assert chief_cause(skirmish) == "exposure"


def test_standing_by_a_victim_is_a_missed_attack(skirmish):
    skirmish.do("move", (4, 1), (4, 2))
    assert chief_cause(skirmish) == "attacks"


def test_a_rash_attack_is_an_attack_though_it_also_exposes_the_unit(skirmish):
    skirmish.do("move", (4, 1), (9, 1))
    skirmish.hit((9, 1), (10, 1))
    assert chief_cause(skirmish) == "attacks"


def test_idling_on_a_building_is_a_missed_capture():
    game = position("h1 b1 W1 . . B1/b . . . . . . W2 B2 b2 h2", gold=0)
    assert chief_cause(game) == "captures"


def test_keeping_the_gold_is_a_missed_purchase():
    assert chief_cause(position("h1 b1 W1 . . . . . . W2 b2 h2", gold=400)) == "purchases"
