"""Two games whose hidden histories differ must give a player the same bytes."""

import pickle
from dataclasses import replace
from random import Random

import pytest

from llm_arena.game.turns import calls
from llm_arena.game.turns.tools import parse
from tactics_engine import Action, Game, SeededDice, fog, game, legal_actions, view
from tactics_engine.actions import END_TURN
from tactics_engine.dice import LoadedDice
from tests.support.positions import position
from tests.support.random_games import CLASSIC_TURNS, random_game
from tests.support.tables import PROMPTER, Orders, Played, call

SIGHT = {"B": 2, "A": 4, "R": 4, "b": 3, "h": 4, "t": 5}


def in_sight(state, seat, point):
    """From the rule book, without the engine's own fog code."""
    board = state.board
    eyes = [(u.at, SIGHT.get(u.kind, 3) + (board.terrain(u.tile) == "m")) for u in state.army(seat)]
    eyes += [
        (at, SIGHT[board.terrain(board.grid.tiles[at])])
        for at in board.grid.points_in(state.holdings[seat])
    ]
    return any(max(abs(x - point[0]), abs(y - point[1])) <= radius for (x, y), radius in eyes)


def with_hidden_turn(start, watcher, random):
    """The mover moves, builds and seizes out of the watcher's sight, then ends its turn."""
    twin, dice = Game(start), SeededDice(0)
    dark = {at for at in start.board.grid.tiles if not in_sight(start, watcher, at)}
    lit = {
        u.ref for u in start.units.values() if u.at not in dark or u.owner in start.teams[watcher]
    }
    hqs = set(start.board.grid.points_in(start.board.masks["h"]))
    for _ in range(random.randrange(8)):
        actions = [
            action
            for action in legal_actions(twin.state)
            if action.kind in ("move", "create_unit", "seize", "face")
            and {action.source, action.target} - {None} <= dark - hqs
        ]
        kinds = sorted({action.kind for action in actions})
        if kinds:
            kind = random.choice(kinds)
            trial = Game(twin.state)
            step = trial.play(random.choice([each for each in actions if each.kind == kind]), dice)
            # An ambush can stop it in the light, and a garrison can take its seizure there.
            ends = [event.end for event in step.events if event.type == "moved"]
            if set(ends) <= dark and not ({e.unit for e in step.events if e.type == "hurt"} & lit):
                twin.play(step.action, LoadedDice(step.rolls))
    twin.play(END_TURN, dice)
    return twin


def all_received(played, seat):
    """The View, the prompts, and the answer to many calls that would change nothing."""
    seen = played.view(seat)
    grid, results = seen.position.board.grid, []
    targets = [f"e{kind}{number}" for kind in "WCA" for number in range(1, 5)]
    targets += [seen.name(unit) for unit in seen.units]
    orders = ["threats", *(f"create_unit W {x} {y}" for x, y in list(grid.tiles)[::7])]
    for unit in seen.own_units[:2]:
        name, (x, y) = seen.name(unit), unit.at
        orders += [
            f"move {name} {x} {y}" for x, y in grid.points_in(grid.ring(unit.tile, 0, 5))[::2]
        ]
        orders += [f"{tool} {name} {target}" for tool in ("attack", "heal") for target in targets]
        orders += [f"forecast {name} {x} {y} {target}" for target in targets]
    for order in orders:
        parsed = parse(call(order), seen.rules.tools, seen.rules)
        if parsed.tool in calls.QUESTIONS:
            results.append(calls.answer(seen, parsed))
        elif not isinstance(verdict := calls.to_action(seen, parsed), Action):
            results.append(calls.refused(parsed, verdict))
    return [
        repr(pickle.loads(pickle.dumps(seen))),
        PROMPTER.system(seen),
        PROMPTER.turn(seen, played.told(seat)),
        repr(PROMPTER.menu(seen)),
        repr(legal_actions(played.state)),
        *PROMPTER.results(seen, results),
    ]


def twins(seeds, rules="classic"):
    for seed in seeds:
        for index, played in enumerate(random_game(seed, 130, fog=True, rules=rules)):
            state = played.state
            watcher = state.mover % len(state.seats) + 1
            if index % 40 == 9 and not state.eliminated and state.turn < state.max_turns - 1:
                random = Random(index)
                first, second = (with_hidden_turn(state, watcher, random) for _ in range(2))
                if first.state != second.state:
                    yield first, second, watcher


@pytest.mark.slow
def test_random_hidden_turns_change_nothing_that_a_player_receives():
    kinds, pairs = set(), 0
    for first, second, watcher in twins(range(22)):
        assert all_received(first, watcher) == all_received(second, watcher)
        kinds |= {event.type for step in first.steps + second.steps for event in step.events}
        pairs += 1
    assert pairs >= 20
    assert {"moved", "built", "seized"} <= kinds


def is_public(played, watcher):
    """What a hidden turn may rightly change: the comeback bonus, and what its orders set off."""
    last, state = played.steps[-1], played.state
    automatic = any(
        event.type in ("obeyed", "eliminated") for step in played.steps for event in step.events
    )
    repairs = [event for event in last.told[watcher] if event.type == "recovered"]
    return automatic and object(), state.mechanic_data.get("comeback"), repairs


@pytest.mark.parametrize("rules", CLASSIC_TURNS)
@pytest.mark.slow
def test_hidden_turns_change_nothing_under_a_variant(rules):
    pairs = 0
    for first, second, watcher in twins(range(12), rules):
        if is_public(first, watcher) == is_public(second, watcher):
            assert all_received(first, watcher) == all_received(second, watcher)
            pairs += 1
    assert pairs >= 5


def story(busy):
    """In both, one Warrior walks into sight at the end. Only one has a capture and more builds."""
    scene = position(
        "b1 B1 . . . . . b2 . . . b2 W2/t\n.  .  . . . . . .  . . . .  .",
        fog=True, explored=True, gold=700, tower_health=20,
    )  # fmt: skip
    scout = Action("create_unit", None, (7, 0), "W")
    secret = [Action("create_unit", None, (11, 0), "A"), Action("seize", (12, 0))]
    enemy = Orders(
        [*secret * busy, scout],
        [Action("move", (7, 0), (4, 0) if busy else (5, 1)), *secret[1:] * busy],
        [Action("move", (4, 0) if busy else (5, 1), (3, 0))],
    )
    probes = "attack B1 eA1; forecast B1 3 0 eW1; move B1 11 0; threats; create_unit W 12 0"
    replies = [probes, "end_turn"] * 3 + [probes, "move B1 2 0; attack B1 eW1"]
    played = Played(scene, *replies, others=[enemy])
    assert played.state.owner(12) == 2 * busy
    assert "Warrior (3,0) 15 HP" in played.said("user")[-1]
    return [
        (request.system, request.tools, [message.text for message in request.messages])
        for request in played.requests
    ]


def test_a_model_gets_the_same_requests_whatever_happened_out_of_sight():
    assert story(busy=True) == story(busy=False)


def everyone(state, seat):
    return sum(state.armies)


def with_true(field):
    def leaky(state, seat, memory):
        honest = view.view_of(state, seat, memory)
        return replace(honest, position=replace(honest.position, **{field: getattr(state, field)}))

    return leaky


LEAKS = {
    "hidden units": (view, "known_units", everyone),
    "captures": (view, "known_holdings", lambda state, seat: state.holdings),
    "events": (game, "visible_events", lambda events, before, after, seat: list(events)),
    "gold": (game, "view_of", with_true("gold")),
    "seizures": (game, "view_of", with_true("structure_hp")),
    "sight": (fog, "sight", lambda state, seat: (state.board.grid.everywhere,) * 2),
}


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.sample(2)
def test_the_comparison_catches_a_planted_leak(leak, monkeypatch):
    monkeypatch.setattr(*LEAKS[leak])
    if leak == "hidden units":
        monkeypatch.setattr(fog, "known_units", everyone)
    if leak in ("captures", "events"):
        assert story(busy=True) != story(busy=False)
    else:
        assert any(
            all_received(a, seat) != all_received(b, seat) for a, b, seat in twins(range(22))
        )


def test_the_comparison_catches_a_name_that_counts_builds(monkeypatch):
    monkeypatch.setattr(view, "_as_known", lambda state, seat, unit: unit)
    assert story(busy=True) != story(busy=False)


def test_the_comparison_catches_options_that_avoid_hidden_enemies(monkeypatch):
    def options(enemy_at):
        row = ["B1", ".", ".", ".", ".", "."]
        row[enemy_at] = "W2"
        return all_received(position(" ".join(row), fog=True, explored=True), 1)

    assert options(3) == options(5)
    monkeypatch.setattr("tactics_engine.state.known_units", everyone)
    assert options(3) != options(5)
