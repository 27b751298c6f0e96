"""Random games that reach the corners of the rules: crowded, rich, and under mixed settings."""

from random import Random

from tactics_engine import (
    Game,
    SeededDice,
    generate_map,
    legal_actions,
    make_rules,
    new_state,
    shuffled,
)
from tactics_engine.mechanics.catalog import VARIANTS as NAMED
from tactics_engine.opening import TWO_V_TWO
from tactics_engine.overrides import RULE_SETS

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
WEIGHTS = {
    "end_turn": 1,
    "resign": 0.01,
    "move": 6,
    "wait": 0.4,
    "cancel": 0.6,
    "face": 1,
    "explore": 0.7,
    "defend": 0.7,
    "march": 2,
}
MIXTURE = "mixture"  # each mechanic is on or off by the seed
# The sets that replace the classic turn. The others keep it, and can all be played at once.
OWN_TURNS = [name for name, mechanics in NAMED.items() if any(m.replaces for m in mechanics)]
MIXABLE = [name for name in NAMED if name not in OWN_TURNS]
ADDITIONS = [each.name for name in MIXABLE for each in NAMED[name]]
CLASSIC_TURNS = [*(name for name in RULE_SETS[1:] if name not in OWN_TURNS), MIXTURE]
VARIANTS = [*CLASSIC_TURNS, *OWN_TURNS, *(f"{name}+{MIXTURE}" for name in OWN_TURNS)]


def opening(seed, fog=None, rules="classic"):
    random = Random(seed)
    overrides = {"starting_gold": 1500}
    for option in OPTIONS:
        if random.random() < 0.4:
            overrides |= option
    players, size = random.choice([(2, 7), (2, 9), (3, 13), (4, 10), (4, 10)])
    base = overrides["extends"] = rules.removesuffix(MIXTURE).rstrip("+") or "classic"
    if rules.endswith(MIXTURE):
        share = random.choice([0.3, 0.6, 1])
        own = NAMED.get(base, ())
        fixed = {name for each in own for name in (*each.needs, *each.excludes)}
        drawn = {name: random.random() < share for name in ADDITIONS}
        overrides["mechanics"] = {name: on for name, on in drawn.items() if name not in fixed}
        overrides["shuffle_percent"] = random.choice([0, 40])
    if base == "orders":
        overrides["starting_gold"] = 300
    if base in ("march", "legions") or overrides.get("mechanics", {}).get("eighths"):
        overrides.pop("terrain_move_cost", None)
    ruleset = shuffled(make_rules(overrides), seed)
    return new_state(
        generate_map(seed, players, size, ruleset),
        ruleset,
        fog=random.random() < 0.7 if fog is None else fog,
        max_turns=25,
        teams=TWO_V_TWO if players == 4 and random.random() < 0.6 else None,
    )


def some_action(state, random):
    """A kind first, so that rare kinds are not drowned by the many moves."""
    actions = legal_actions(state)
    kinds = sorted({action.kind for action in actions})
    if "recruit" in kinds:  # a player with no army is out at once
        kinds.remove("end_turn")
    (kind,) = random.choices(kinds, [WEIGHTS.get(kind, 5) for kind in kinds])
    return random.choice([action for action in actions if action.kind == kind])


def random_game(seed, actions, fog=None, rules="classic"):
    """Yields one Game before each action."""
    game, random, dice = Game(opening(seed, fog, rules)), Random(seed), SeededDice(seed)
    for _ in range(actions):
        if game.state.result:
            return
        yield game
        game.play(some_action(game.state, random), dice)
