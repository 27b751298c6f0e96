"""The kernel's memory: one NumPy record that holds the rules, the map, the weights and scratch.

Each class declares a C struct. None is ever instantiated: `dtype_of` turns it into a dtype, and
compiled code reads the fields through a pointer. Sides are 0 and 1, for seats 1 and 2.
"""

from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

from llm_arena.search.kernel.features import (
    ACT_FEATURES,
    ENTITY_FEATURES,
    POLICY,
    STAND_FEATURES,
    VALUE,
)
from llm_arena.search.limits import MAX_SITES, MAX_TILES, MAX_UNITS

I8 = Annotated[int, "i1"]
I16 = Annotated[int, "i2"]
I32 = Annotated[int, "i4"]
U8 = Annotated[int, "u1"]
U16 = Annotated[int, "u2"]
U64 = Annotated[Any, "u8"]

MAX_ORDERS = 2 * (MAX_UNITS + MAX_SITES)
MAX_ENTITIES = MAX_UNITS + MAX_SITES + 2
MAX_POINTS = MAX_UNITS + MAX_SITES + 100
MAX_OPTIONS = 4096  # of one unit, recorded for training
WALK_BYTES = 1 << 23
MAX_WORLDS, MAX_REPLIES, MAX_LINES = 8, 8, 16

NONE = -1
KINDS = 8
NEUTRAL = DRAW = 2
HQ, BUILDING, TOWER = range(3)
PLAIN, FOREST, MOUNTAIN = range(3)
READY, MOVED, DONE = range(3)
SEEN, NEWLY_SEEN, HIDDEN = range(3)  # a unit that has already moved cannot attack the second
HEAL, CURE, PARALYZE, HASTE, ATTACK_BUFF, DEFENCE_BUFF, ATTACK, SEIZE, WAIT, BUILD = range(10)
ABILITIES = 6  # the first verbs
FAR = 127  # steps, for anything farther or out of reach

WIDTH, TOTALS, HEAD = 64, 10, 24  # of the network: an entity's layer, the totals, the last layer
ONE, HEAD_ONE, OUT_ONE = 256, 1024, 4096  # in the fixed point of the first, second and last weights
LOGIT = 1024  # in a value


class Kind:
    """A type of unit."""

    cost: int
    health: int
    movement: int
    budget: int  # its movement, in the unit of `Kernel.step_costs`
    steps: int  # the most tiles that it can cover
    attack: int
    ranged_attack: int
    unabsorbed: int  # the percentage of a hit that gets through its defence
    near: int
    far: int
    mountain_range: int
    abilities: int  # a bit for each verb
    charges: int
    flanks: int
    enabled: int
    hp_value: int  # the price of one HP, times ONE
    power: int  # its column in UNIT_POWER, and so on
    armour: int
    worth: int


class Ability:
    near: int
    far: int
    cooldown: int
    duration: int
    amount: int


class SiteKind:
    """A type of structure."""

    health: int
    income: int
    healing: int


class Rules:
    kinds: Annotated[list[Kind], KINDS]
    abilities: Annotated[list[Ability], ABILITIES]
    site_kinds: Annotated[list[SiteKind], 3]
    income_percent: Annotated[list[int], 2]
    highest_cost: int  # of the enabled units
    max_units: int
    max_turns: int
    regeneration_percent: int
    counter_percent: int
    charge_percent: int
    charge_tiles: int
    flank_percent: int
    charge_by_path: int
    hp_scaled: int
    even_ground: int
    step_scale: int
    income_multiple: int  # of the adjudication
    lead_percent: int
    hp_scale: int  # times 1 / 65536, turns HP into those of the classic rules
    gold_scale: int  # and gold


class Unit:
    hp: I32  # 0 once it is dead. It keeps its index, so that orders still name the same units.
    tile: I16
    run_up: I16
    kind: I8
    side: I8
    phase: I8
    hasted: I8
    paralysis: I8
    attack_buff: I8
    defence_buff: I8
    sighting: I8
    cooldowns: Annotated[list[I8], ABILITIES]


class Site:
    """A structure."""

    hp: I32
    tile: I16
    kind: I8
    owner: I8
    vacated: I8
    regenerating: I8
    passed: I8  # its owner has chosen to build nothing here in this turn


class Position:
    mover: int
    turn: int
    winner: int  # a side, DRAW or NONE
    fogged: int  # whether the mover is limited to explored tiles and seen targets
    unit_count: int
    site_count: int
    gold: Annotated[list[int], 2]
    alive: Annotated[list[int], 2]
    units: Annotated[list[Unit], MAX_UNITS]
    sites: Annotated[list[Site], MAX_SITES]
    unit_at: Annotated[list[I16], MAX_TILES]
    site_at: Annotated[list[I16], MAX_TILES]


class Plan:
    """The orders of one turn. See `orders.order_of`."""

    length: int
    orders: Annotated[list[int], MAX_ORDERS]


class Weights:
    policy: Annotated[list[I16], POLICY.size]
    entity: Annotated[list[list[I16]], 2 * VALUE.size, WIDTH]
    head: Annotated[list[list[I32]], WIDTH + TOTALS, HEAD]
    head_bias: Annotated[list[I32], HEAD]
    out: Annotated[list[I32], HEAD]
    skip: Annotated[list[I32], WIDTH + TOTALS]


class Fields:
    """What the policy knows of each tile, for the mover."""

    stale: int
    danger: Annotated[list[U8], MAX_TILES]
    support: Annotated[list[U8], MAX_TILES]
    front: Annotated[list[U8], MAX_TILES]
    building: Annotated[list[U8], MAX_TILES]
    tower: Annotated[list[U8], MAX_TILES]


class Choice:
    """The policy's work on one order. With `recording`, it keeps the features of every option."""

    order: int
    score: int
    stand_count: int
    stands: Annotated[list[I16], MAX_TILES]
    stand_scores: Annotated[list[I32], MAX_TILES]  # by tile
    recording: int
    count: int
    options: Annotated[list[int], MAX_OPTIONS]
    stand_features: Annotated[list[list[I16]], MAX_TILES, STAND_FEATURES]
    features: Annotated[list[list[I16]], MAX_OPTIONS, STAND_FEATURES + ACT_FEATURES]


class Survey:
    """One side's units as seen from each point: the living units' tiles, then the structures'."""

    nearest: Annotated[list[U8], MAX_POINTS]
    within_2: Annotated[list[U8], MAX_POINTS]
    within_4: Annotated[list[U8], MAX_POINTS]
    within_5: Annotated[list[U8], MAX_POINTS]
    within_7: Annotated[list[U8], MAX_POINTS]
    force: Annotated[list[U8], MAX_POINTS]  # HP nearby
    hasters: Annotated[list[U8], MAX_POINTS]  # that could haste a unit there
    buffers: Annotated[list[U8], MAX_POINTS]  # that could buff its attack
    paralyzers: Annotated[list[U8], MAX_POINTS]  # that could paralyze an enemy there
    buildings: Annotated[list[U8], MAX_POINTS]  # steps from the nearest that the side owns


class Contact:
    """What the evaluation finds out about one living unit."""

    unit: int
    tile: int
    row: int  # of its walking distances
    hastes: int  # that its side could give it
    melee: int  # the damage that can reach it from adjacent tiles
    melee_count: int
    open_sides: int  # a bit for each of those tiles
    ranged: int
    ranged_count: int
    extra: int  # what haste or a buff would add
    threat: int  # its column in UNIT_EXPOSED
    targets: int
    best_blow: int
    spoils: int  # the most that one blow could destroy, in gold times ONE


class Inputs:
    """The network's inputs and layers. With `recording`, it keeps each entity's features."""

    contacts: Annotated[list[Contact], MAX_UNITS]
    contact_of: Annotated[list[I16], MAX_UNITS]
    points: Annotated[list[U16], MAX_POINTS]
    steps: Annotated[list[U8], MAX_UNITS * MAX_POINTS]  # from each contact to each point
    surveys: Annotated[list[Survey], 2]  # the mover's first
    pooled: Annotated[list[I32], WIDTH + TOTALS]
    head: Annotated[list[I32], HEAD]
    counts_odds: int
    recording: int
    count: int
    entities: Annotated[list[list[I16]], MAX_ENTITIES, ENTITY_FEATURES]


class FoundTurn:
    """A turn that the search has found, and what it is worth."""

    value: int
    static: int  # its value before any reply, summed over the worlds
    refuted: int  # how many searches for a reply it has faced
    worst: Annotated[list[int], MAX_WORLDS]  # after the best reply so far, in each world
    plan: Plan


class World:
    """One guess at the true position, and the enemy's best replies in it so far."""

    start: Position
    reply_count: int
    replies: Annotated[list[Plan], MAX_REPLIES]


class Kernel:
    rules: Rules
    weights: Weights
    random: U64
    noise: Annotated[list[I16], 256]  # quantiles of the Gumbel distribution
    positions: int  # orders played so far: the measure of effort

    # The map has a border, so that every tile has four neighbours.
    stride: int
    tile_count: int  # rounded up, for vector instructions
    x: Annotated[list[I16], MAX_TILES]
    y: Annotated[list[I16], MAX_TILES]
    terrain: Annotated[list[I8], MAX_TILES]
    step_costs: Annotated[list[list[I32]], 2, MAX_TILES]  # by `fogged`; 0 where none can go

    # Where one unit can walk. See `routes.explore`.
    visit: int
    visited: Annotated[list[int], MAX_TILES]
    queue: Annotated[list[I16], MAX_TILES]
    spent: Annotated[list[int], MAX_TILES]
    steps: Annotated[list[I16], MAX_TILES]

    # Walking distances over the empty map, a row for each tile as it is first needed.
    walk_slots: int
    walk_newest: int  # the slot last filled. The oldest is reused first.
    walk_rows: Annotated[list[I32], MAX_TILES]  # 0 for none
    walk_tiles: Annotated[list[I16], MAX_TILES]
    walk_queue: Annotated[list[I16], MAX_TILES]
    walk_spent: Annotated[list[int], MAX_TILES]
    walk_waiting: Annotated[list[I8], MAX_TILES]

    fields: Fields
    choice: Choice
    inputs: Inputs
    group: Annotated[list[int], 8]

    world_count: int
    worlds: Annotated[list[World], MAX_WORLDS]
    line_count: int
    lines: Annotated[list[FoundTurn], MAX_LINES]
    best: FoundTurn
    current: FoundTurn
    candidate: FoundTurn
    reply: Plan
    other_reply: Plan
    capture: Plan
    discarded: Plan
    after_turn: Position
    after_reply: Position
    game: Position

    walks: Annotated[list[U8], WALK_BYTES]


@cache
def dtype_of(kind: Any) -> np.dtype[Any]:
    """The dtype of one of the classes above, or of one of their fields' annotations."""
    if kind is int:
        return np.dtype("i8")
    if get_origin(kind) is not Annotated:
        fields = get_type_hints(kind, include_extras=True).items()
        return np.dtype([(name, dtype_of(each)) for name, each in fields], align=True)
    element, *shape = get_args(kind)
    if element in (int, Any):
        return np.dtype(str(shape[0]))
    for _ in shape:
        (element,) = get_args(element)
    return np.dtype((dtype_of(element), tuple(shape)))
