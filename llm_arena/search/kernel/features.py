"""The inputs of the evaluation and of the policy.

Each feature is a table of weights. Its row is a category, and its column a quantity, so that
training can keep neighbouring columns alike.
"""

from typing import NamedTuple

from llm_arena.search.kernel.jit import inlined


class Table(NamedTuple):
    """Where one feature's weights lie among all the others'."""

    start: int
    rows: int
    columns: int


class Tables(list[Table]):
    """The features of one model. Weight 0 stands for no feature, and is always zero."""

    size = 1

    def add(self, rows: int, columns: int) -> Table:
        self.append(Table(self.size, rows, columns))
        self.size += rows * columns
        return self[-1]


@inlined
def feature(table: Table, row: int, column: int) -> int:
    """The index of a weight. A column beyond the last counts as the last."""
    return table.start + row * table.columns + min(column, table.columns - 1)


# The evaluation has two copies of these: for the side to move, and for the other.
VALUE = Tables()
UNIT_HP = VALUE.add(8, 25)  # kind; HP
UNIT_POWER = VALUE.add(5, 16)  # defence; attack
UNIT_PACE = VALUE.add(8, 8)  # kind; movement
UNIT_EFFECTS = VALUE.add(9, 4)  # buffs; paralysis
UNIT_READY = VALUE.add(8, 8)  # kind; abilities that are ready
UNIT_INCOMING = VALUE.add(5, 11)  # attackers; their damage as a share of its HP
UNIT_EXPOSED = VALUE.add(5, 14)  # open sides; that damage with haste or a buff
UNIT_OUTGOING = VALUE.add(4, 9)  # targets; its best blow as a share of the target's HP
UNIT_FRONT = VALUE.add(8, 13)  # kind; steps to the nearest enemy
UNIT_CLOSE = VALUE.add(5, 6)  # enemies within 4 steps; friends within 2
UNIT_AROUND = VALUE.add(8, 9)  # enemies within 7 steps; friends within 5
UNIT_GROUND = VALUE.add(12, 5)  # what it stands on; seizures to capture that
UNIT_GOAL = VALUE.add(3, 13)  # kind of the nearest structure to take; steps to it
UNIT_ADVANCE = VALUE.add(6, 9)  # haste for it and against it; how far it is towards the enemy HQ
UNIT_RISK = VALUE.add(16, 14)  # kind, and whether it can be paralyzed; as in UNIT_EXPOSED
UNIT_SUPPLY = VALUE.add(7, 13)  # turns from the enemy's nearest Building; steps from its own
SITE_HP = VALUE.add(9, 6)  # kind and owner; HP
SITE_HELD = VALUE.add(18, 5)  # kind, owner and occupant; seizures to capture it
SITE_SAFE = VALUE.add(18, 11)  # the same; the damage that threatens the occupant
SITE_OURS = VALUE.add(9, 16)  # kind and owner; steps from the mover's nearest unit
SITE_THEIRS = VALUE.add(9, 16)
SITE_RACE = VALUE.add(18, 6)  # owner and turns for the mover's nearest unit; for the other's
SITE_FORCE = VALUE.add(21, 7)  # owner and the mover's HP nearby; the other's
SITE_SIDE = VALUE.add(9, 9)  # kind and owner; how far it is towards the enemy HQ
SITE_SEIZABLE = VALUE.add(9, 9)  # kind and owner; what can seize it next, as a share of its HP
SITE_SUPPLY = VALUE.add(18, 6)  # owner, and turns from the mover's nearest Building; the other's
SITE_RECRUIT = VALUE.add(12, 9)  # a Building's owner, gold and haste; steps to an enemy
SIDE_GOLD = VALUE.add(4, 21)  # Buildings; gold
SIDE_ARMY = VALUE.add(4, 16)  # enemy units; own units
SIDE_INCOME = VALUE.add(1, 21)  # income
SIDE_TIME = VALUE.add(2, 16)  # seat; turn
SIDE_LIMIT = VALUE.add(7, 13)  # turns left; share of the adjudication's scores
SIDE_CASTERS = VALUE.add(4, 5)  # healers; units that can haste
SIDE_THREAT = VALUE.add(4, 13)  # kills within reach; damage within reach

POLICY = Tables()
STAND_DANGER = POLICY.add(16, 6)  # kind and wounds; enemies that could strike there
STAND_FRONT = POLICY.add(16, 13)  # kind and wounds; steps to the nearest enemy
STAND_ADVANCE = POLICY.add(13, 9)  # steps to the nearest enemy now; the change in them
STAND_BUILDING = POLICY.add(13, 9)  # the same for a Building or HQ to take
STAND_TOWER = POLICY.add(13, 9)  # and for a Tower
STAND_SUPPORT = POLICY.add(5, 8)  # enemies that could strike there; friends nearby
STAND_GROUND = POLICY.add(24, 9)  # what is there, and wounds; steps to the nearest enemy
ACT_VERB = POLICY.add(9, 8)  # verb; kind
ATTACK_SHARE = POLICY.add(8, 9)  # the target's kind; the share of its HP taken
ATTACK_COUNTER = POLICY.add(8, 6)  # own kind; the share of own HP lost
ATTACK_GROUND = POLICY.add(24, 2)  # what the target stands on, and paralysis; a kill
ATTACK_FOCUS = POLICY.add(4, 5)  # friends that can follow up; the blows then needed
ATTACK_DAMAGE = POLICY.add(2, 17)  # a kill; damage
SEIZE_TURNS = POLICY.add(12, 6)  # the structure; seizures to capture it
SEIZE_DANGER = POLICY.add(6, 5)  # seizures to capture it; enemies that could strike there
CAST_TARGET = POLICY.add(72, 5)  # verb and the target's kind; its HP
CAST_FRONT = POLICY.add(18, 9)  # verb and whether the target has acted; its steps to an enemy
CAST_PREY = POLICY.add(18, 5)  # the same; the blows that it needs for its easiest kill
CAST_SEIZE = POLICY.add(18, 5)  # the same; the seizures that it needs where it stands
BUILD_OWNED = POLICY.add(9, 6)  # kind, or none; how many of it the side has
BUILD_GOLD = POLICY.add(9, 17)  # the same; gold
BUILD_FRONT = POLICY.add(9, 13)  # the same; steps to the nearest enemy
BUILD_ARMY = POLICY.add(9, 12)  # the same; own units
BUILD_WORTH = POLICY.add(9, 9)  # the same; its strength for its price
BUILD_OTHERS = POLICY.add(9, 3)  # the same; other Buildings that are still free

STAND_FEATURES, ACT_FEATURES, ENTITY_FEATURES = 7, 6, 16
