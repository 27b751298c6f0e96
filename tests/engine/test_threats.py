"""What enemies could attack with each other's help, against what the engine lets them do."""

from random import Random

import pytest

from tactics_engine import Action, Game, SeededDice, apply, legal_actions
from tactics_engine.actions import END_TURN
from tactics_engine.combat import strikable
from tactics_engine.dice import MedianDice
from tactics_engine.fog import update_knowledge
from tactics_engine.grid import tiles_in
from tactics_engine.units import READY, Unit
from tests.support.positions import position
from tests.support.random_games import MIXTURE, opening

PEACEFUL = {"move": 6, "wait": 2, "haste": 20, "cure": 20, "heal": 5, "create_unit": 2}


def furthest_left(game, at):
    view = game.view(1)
    return min((x for x, y in view.threats()[view.unit_at(at)]), default=None)


def test_each_haste_is_another_move():
    lane = "W1" + " ." * 13
    assert furthest_left(position(f"{lane} W2 . ."), (14, 0)) == 10
    assert furthest_left(position(f"{lane} W2 S2 ."), (14, 0)) == 7
    assert furthest_left(position(f"{lane} W2 S2 S2"), (14, 0)) == 4
    assert furthest_left(position(f"{lane} W2 S2" + " ." * 14 + " S2"), (14, 0)) == 7
    assert furthest_left(position(f"{lane} W2 S3 ."), (14, 0)) == 10


def test_a_haste_that_was_seen_counts_again_only_once_it_is_ready():
    game, reaches = position("W1" + " ." * 13 + " W2 S2"), []
    for action in (END_TURN, Action("haste", (15, 0), (14, 0))):
        Game.play(game, action, MedianDice())
    for _ in range(2):
        Game.play(game, END_TURN, MedianDice())
        reaches.append(furthest_left(game, (14, 0)))
        Game.play(game, END_TURN, MedianDice())
        assert any(each.kind == "haste" for each in legal_actions(game.state)) == (7 in reaches)
    assert reaches == [10, 7]


def test_a_cleric_frees_a_paralyzed_unit():
    for helper, reach in (("C2", 1), ("W2", None)):
        game = position(f"W1 . . . . W2 . {helper}").set((5, 0), paralysis=2)
        assert furthest_left(game, (5, 0)) == reach


def attackable(state):
    """For each of the mover's units that can act, the tiles in its range."""
    mover = state.mover
    able = (u for u in state.army(mover) if u.phase is READY and not u.paralysis)
    return {
        unit.ref: strikable(state, unit.kind, unit.tile, state.board.walkable)
        for unit in able
        if not unit.tag("routed")
    }


def foretold(state):
    """Seat 1's threats by the true identities of the units, and those of new ones."""
    found = Game(state).view(1).threat_masks()
    by_unit = {state.units[unit.tile].ref: each for unit, each in found.of_units.items()}
    return by_unit, found.of_new_units


def crowd(state, random):
    """Put units of all seats on the board, and Sorcerers and Clerics among seat 2's."""
    free = tiles_in(state.board.walkable)
    random.shuffle(free)
    armies = [(2, kind) for kind in ["S", *random.choices("SSCCWKAB", k=4)]]
    for seat, kind in [*armies, *((seat, "W") for seat in state.seats for _ in range(2))]:
        tile, hp = free.pop(), random.randint(1, state.rules.units[kind].health)
        state.built[seat] += 1
        at, paralysis = state.board.grid.points[tile], random.choice([0, 0, 0, 1, 2])
        state.place(Unit(seat, kind, state.built[seat], tile, at, hp, paralysis=paralysis))
    update_knowledge(state, state.seats)
    return state


@pytest.mark.sample(6)
@pytest.mark.parametrize("seed", range(60))
def test_no_attack_that_the_engine_allows_is_missed(seed):
    random, rules = Random(seed), ["classic", MIXTURE][seed % 2]
    start = crowd(opening(seed, fog=False, rules=rules), random)
    by_unit, of_new_units = foretold(start)
    apply(start, END_TURN, MedianDice())
    for attempt in range(12):
        state, dice = start.copy(), SeededDice(attempt)
        while not state.result:
            for ref, tiles in attackable(state).items():
                assert not tiles & ~(by_unit[ref].with_help if ref in by_unit else of_new_units)
            actions = legal_actions(state)
            if not (kinds := sorted({each.kind for each in actions} & PEACEFUL.keys())):
                break
            (kind,) = random.choices(kinds, [PEACEFUL[kind] for kind in kinds])
            apply(state, random.choice([each for each in actions if each.kind == kind]), dice)


def every_attack(start):
    """For each unit, the tiles in its range anywhere in any turn. New units go under None."""
    known, found = {unit.ref for unit in start.units.values()}, {}
    seen, open_positions = set(), [start]
    while open_positions:
        state = open_positions.pop()
        for ref, tiles in attackable(state).items():
            key = ref if ref in known else None
            found[key] = found.get(key, 0) | tiles
        for action in (each for each in legal_actions(state) if each.kind in PEACEFUL):
            apply(after := state.copy(), action, MedianDice())
            units = frozenset(u._replace(trip=bool(u.trip)) for u in after.units.values())
            if units not in seen:
                seen.add(units)
                open_positions.append(after)
    return found


@pytest.mark.sample(3)
@pytest.mark.parametrize("seed", range(20))
def test_with_one_sorcerer_no_tile_is_too_many(seed):
    random = Random(seed)
    cells, at = random.choices(".w", [12, 1], k=20), random.randrange(6, 14)
    cells[at], cells[at + random.choice([-6, -3, -1, 2, 5])] = (
        "S2",
        random.choice(["W2", "A2", "b2"]),
    )
    cells[random.choice([n for n, cell in enumerate(cells) if cell == "."])] = "W1"
    state = position(" ".join(cells), gold=200, enabled_units=["W"]).state
    by_unit, of_new_units = foretold(state)
    apply(state, END_TURN, MedianDice())
    said = {ref: each.with_help for ref, each in by_unit.items()} | {None: of_new_units}
    assert {ref: tiles for ref, tiles in said.items() if tiles} == every_attack(state)
