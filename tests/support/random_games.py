"""Random games that reach the corners of the rules: crowded, rich, and under mixed settings."""

from random import Random

from tactics_engine import Game, SeededDice, generate_map, legal_actions, make_rules, new_state
from tactics_engine.opening import TWO_V_TWO

OPTIONS = [
    {"terrain_move_cost": {"r": 0.5, "f": 2, "m": "3/2"}},
    {"charge_distance": "path"},
    {"forest_concealment": True},
    {"hq_always_visible": True},
    {"begin_first_turn": True},
    {"damage_model": "hp_scaled"},
    {"headquarters_health": 12, "tower_health": 20},
    {"max_units_per_player": 5},
]
WEIGHTS = {"end_turn": 1, "resign": 0.01, "move": 6, "wait": 0.4, "cancel": 0.6}


def opening(seed, fog=None):
    random = Random(seed)
    overrides = {"starting_gold": 1500}
    for option in OPTIONS:
        if random.random() < 0.4:
            overrides |= option
    players, size = random.choice([(2, 7), (2, 9), (3, 13), (4, 10), (4, 10)])
    return new_state(
        generate_map(seed, players, size),
        make_rules(overrides),
        fog=random.random() < 0.7 if fog is None else fog,
        max_turns=25,
        teams=TWO_V_TWO if players == 4 and random.random() < 0.6 else None,
    )


def some_action(state, random):
    """A kind first, so that rare kinds are not drowned by the many moves."""
    actions = legal_actions(state)
    kinds = sorted({action.kind for action in actions})
    (kind,) = random.choices(kinds, [WEIGHTS.get(kind, 5) for kind in kinds])
    return random.choice([action for action in actions if action.kind == kind])


def random_game(seed, actions, fog=None):
    """Yields one Game before each action."""
    game, random, dice = Game(opening(seed, fog)), Random(seed), SeededDice(seed)
    for _ in range(actions):
        if game.state.result:
            return
        yield game
        game.play(some_action(game.state, random), dice)
