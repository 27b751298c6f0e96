"""Under `initiative`, a trap reaches no opponent, and fog hides what is made out of sight."""

from random import Random

import pytest

from tactics_engine import Action, Game, SeededDice, legal_actions
from tactics_engine.actions import END_TURN
from tactics_engine.mechanics.initiative.skills import AT_TILE
from tactics_engine.mechanics.initiative.things import Keeper, Made
from tactics_engine.mechanics.initiative.zones import Traps
from tests.support.initiative import battle
from tests.support.random_games import random_game
from tests.support.tables import PROMPTER, Orders, Played


def received(game, seat):
    view = game.view(seat)
    to_move = game.state.mover == seat
    probes = [
        Action(tool, unit.at, at)
        for unit in view.own_units
        for tool in ("move", "trap", "wall")
        for at in view.position.board.grid.points_in(view.position.board.grid.ring(unit.tile, 1, 2))
    ]
    return [
        repr(view),
        game.told(seat),
        PROMPTER.turn(view, game.told(seat)),
        legal_actions(game.state) if to_move else None,
        [view.check(each) for each in probes],
    ]


def twins(fog):
    """Two games that differ by a trap, in that turn and the next, and an onlooker."""
    for seed in range(4):
        random, pairs = Random(seed), 0
        for game in random_game(seed, 120, fog=fog, rules="initiative"):
            traps = [each for each in legal_actions(game.state) if each.kind == "trap"]
            if traps and pairs < 2:
                pairs += 1
                laid, plain, layer = Game(game.state), Game(game.state), game.state.mover
                laid.play(random.choice(traps), SeededDice(0))
                yield laid, plain, layer % len(game.state.seats) + 1
                for each in (laid, plain):
                    each.play(END_TURN, SeededDice(0))
                yield laid, plain, plain.state.mover


@pytest.mark.sample(1)
@pytest.mark.parametrize("fog", [False, True])
def test_a_trap_changes_nothing_that_another_player_receives(fog):
    alike = [received(a, seat) == received(b, seat) for a, b, seat in twins(fog)]
    assert len(alike) >= 8 and all(alike)


LEAKS = {
    "view": (Traps, "is_known", Keeper.is_known),
    "event": (Made, "seen_by", lambda event, observer: event),
    "CT and facing": (Traps, "tools", {"trap": AT_TILE}),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_the_comparison_catches_a_planted_leak(leak, monkeypatch):
    monkeypatch.setattr(*LEAKS[leak])
    assert any(received(a, seat) != received(b, seat) for a, b, seat in twins(fog=False))


def requests(scene, orders, *replies):
    played = Played(scene, *replies, number=2, others=[Orders(orders)])
    return [[each.system, *(m.text for m in each.messages)] for each in played.requests]


def test_a_model_gets_the_same_requests_until_it_steps_on_the_trap():
    def told(*orders):
        replies = ("trap R1 2 0", "move R1 1 0; attack R1 eA1; end_turn")
        return requests(battle("A1 . . . R2").tag((4, 0), "ct", "90"), orders, *replies)

    trapped, plain = told(Action("trap", (0, 0), (2, 0))), told()
    assert trapped[:2] == plain[:2]
    assert "Your trap at (2,0)" in plain[1][-1]
    assert "R1 sprang a trap at (2,0).\nR1 lost 5 HP in a trap." in "\n".join(trapped[2])
    assert "Held (react_first)" in trapped[2][-1]


@pytest.mark.parametrize(
    ("kind", "tool"), [("S", "wall"), ("S", "barrel"), ("M", "ignite"), ("C", "spring")]
)
def test_fog_hides_what_is_made_out_of_sight(kind, tool):
    def told(x):
        scene = battle(f". . {kind}1 . . . . . . . W2", fog=True, explored=True)
        return requests(scene, [Action(tool, (2, 0), (x, 0))], "move W1 7 0")

    near, far = told(4), told(0)
    assert near[0] == far[0] and near[1] != far[1]


def test_fog_hides_a_fallen_enemy_but_not_ones_own():
    bodies = [("fallen", (5, 0), 1, 0, 0, "K", 1), ("fallen", (6, 0), 2, 0, 0, "M", 1)]
    scene = battle("W1" + " ." * 12 + " W2", things=bodies, fog=True, explored=True)
    text = PROMPTER.turn(scene.view(1), [])
    assert "Fallen at (5,0): your K1, gone in 30 ticks." in text and "(6,0):" not in text


def test_one_reply_orders_several_activations():
    scene = battle("W1 . . K2\nR1 . . .")
    reply = "move R2 3 1; move W1 2 0; attack W1 eK1; move W1 1 0; attack R2 eK1; end_turn"
    played = Played(scene, reply)
    assert played.results == ["accepted"] * 6
    assert "Active now: W1 R2." in played.said("user")[0]
