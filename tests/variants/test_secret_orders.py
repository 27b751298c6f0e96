"""Whatever a player buys or orders in secret, its opponents are told the same."""

import pickle
from random import Random

import pytest

from llm_arena.game.turns import calls
from llm_arena.game.turns.tools import parse
from tactics_engine import Action, Game, SeededDice, legal_actions
from tactics_engine.actions import END_TURN
from tactics_engine.mechanics.orders.muster import Muster, roster
from tactics_engine.mechanics.orders.secret_orders import Ordered, SecretOrders
from tests.support.orders import battle
from tests.support.random_games import random_game
from tests.support.tables import PROMPTER, Orders, Played, call


def secret_turn(start, random):
    """Any orders, or any two regiments, and the end of the turn."""
    game = Game(start)
    for _ in range(random.randrange(5) if start.turn else 2):
        if actions := legal_actions(game.state)[:-2]:
            kind = random.choice(sorted({action.kind for action in actions}))
            game.play(random.choice([a for a in actions if a.kind == kind]), SeededDice(0))
    middle = Game(game.state)
    game.play(END_TURN, SeededDice(0))
    return middle, game


def received(game, seat):
    view = game.view(seat)
    names = [view.name(unit) for unit in view.units]
    probes = [f"charge {unit} {target}" for unit in names for target in names]
    probes += [f"advance {view.name(u)} {x} 4" for u in view.own_units for x in range(9)]
    parsed = [parse(call(each), view.rules.tools, view.rules) for each in probes]
    return [
        pickle.dumps(repr(view)),
        game.told(seat),
        PROMPTER.turn(view, game.told(seat)),
        view.legal_actions(),
        [calls.to_action(view, each) for each in parsed],
    ]


def twins(fog, seeds):
    """Two games that differ in one secret turn, in its middle and after it, and an onlooker."""
    for seed in seeds:
        for game in random_game(seed, 80, fog=fog, rules="orders"):
            state = game.state
            begins = not game.steps or game.steps[-1].action == END_TURN
            is_secret = state.turn % 3 == 1 or roster(state).recruiting
            if begins and is_secret and not state.is_last_seat(state.mover):
                pairs = zip(*(secret_turn(state, Random(n)) for n in (1, 2)), strict=True)
                watcher = state.mover + 1
                yield from ((a, b, watcher) for a, b in pairs if a.state != b.state)


@pytest.mark.sample(1)
@pytest.mark.parametrize("fog", [False, True])
def test_secret_turns_change_nothing_that_the_next_player_receives(fog):
    rounds = set()
    for first, second, watcher in twins(fog, range(4)):
        assert received(first, watcher) == received(second, watcher)
        rounds.add(first.state.turn)
    assert {0, 1} <= rounds


def public_tag(monkeypatch):
    tags = {name: tag._replace(public=True) for name, tag in SecretOrders.tags.items()}
    monkeypatch.setattr(SecretOrders, "tags", tags)


LEAKS = [
    public_tag,
    lambda patch: patch.setattr(Ordered, "seen_by", lambda event, observer: event),
    lambda patch: patch.setattr(Muster, "visible_data", lambda _, state, seat: roster(state)),
    lambda patch: [patch.setattr(each, "keeps_secrets", False) for each in (Muster, SecretOrders)],
]


@pytest.mark.parametrize("plant", LEAKS, ids=["tag", "event", "reserves", "points"])
def test_the_comparison_catches_a_planted_leak(plant, monkeypatch):
    plant(monkeypatch)
    assert any(received(a, seat) != received(b, seat) for a, b, seat in twins(False, range(4)))


def test_a_regiments_number_tells_nothing_of_those_out_of_sight():
    def seen(hidden):
        scene = battle(f"{'W2' if hidden else '.'} . . . . . . W2 . W1", fog=True)
        return scene.view(1).enemy_units

    assert seen(hidden=True) == seen(hidden=False) != []


def test_a_model_gets_the_same_requests_until_the_orders_are_revealed():
    def requests(order):
        scene = battle("W1 . . . W2 . .")
        played = Played(
            scene, "support eW1; charge W1 eW1", "end_turn", number=2, others=[Orders([order])]
        )
        return [[each.system, *(m.text for m in each.messages)] for each in played.requests]

    charge, retreat = (
        requests(Action("charge", (0, 0), (4, 0))),
        requests(Action("retreat", (0, 0))),
    )
    assert charge[:2] == retreat[:2]
    assert "Order of eW1: charge." in charge[2][1]
    assert "Order of eW1: retreat." in retreat[2][1]
