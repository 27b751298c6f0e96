"""The rules as data. The engine, the prompts and the help text all read the same Ruleset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import lcm

from tactics_engine.board import BUILDING, HQ, MAX_HEIGHT, TOWER, WALKABLE
from tactics_engine.mechanic import DamageStep, Mechanic, Tag, Tool
from tactics_engine.routes import EIGHTHS
from tactics_engine.units import Unit, UnitType

GAME = "reinforce-tactics"


@dataclass(frozen=True, kw_only=True)
class StructureType:
    """The statistics of one type of structure."""

    code: str
    name: str
    health: int
    income: int
    vision: int
    healing: int


@dataclass(frozen=True, kw_only=True)
class Ability:
    """The range, timing and strength of one ability."""

    name: str
    near: int
    far: int
    cooldown: int = 0
    duration: int = 0  # in the target's own turns
    amount: int = 0  # HP for a heal, percent for a buff


_UNIT_TYPES = (
    UnitType(code="W", name="Warrior", cost=200, health=15, movement=3, attack=10, defence=6),
    UnitType(code="M", name="Mage", cost=300, health=10, movement=2, attack=8, defence=4,
             far=2, ranged_attack=12, abilities=("paralyze",)),
    UnitType(code="C", name="Cleric", cost=200, health=10, movement=3, attack=2, defence=4,
             abilities=("heal", "cure")),
    UnitType(code="A", name="Archer", cost=250, health=15, movement=3, attack=5, defence=1,
             vision=4, near=2, far=3, mountain_range=1),
    UnitType(code="K", name="Knight", cost=350, health=18, movement=4, attack=8, defence=5,
             traits=("charge",)),
    UnitType(code="R", name="Rogue", cost=350, health=12, movement=4, attack=9, defence=3,
             vision=4, traits=("flank", "evade")),
    UnitType(code="S", name="Sorcerer", cost=350, health=12, movement=2, attack=6, defence=3,
             far=2, ranged_attack=8, abilities=("haste", "attack_buff", "defence_buff")),
    UnitType(code="B", name="Barbarian", cost=400, health=20, movement=5, attack=10, defence=2,
             vision=2),
)  # fmt: skip

_STRUCTURE_TYPES = (
    StructureType(code=HQ, name="HQ", health=50, income=150, vision=4, healing=2),
    StructureType(code=BUILDING, name="Building", health=40, income=100, vision=3, healing=2),
    StructureType(code=TOWER, name="Tower", health=30, income=50, vision=5, healing=1),
)

_ABILITIES = (
    Ability(name="heal", near=1, far=3, amount=7),
    Ability(name="cure", near=1, far=3),
    Ability(name="paralyze", near=1, far=2, cooldown=2, duration=2),
    Ability(name="haste", near=1, far=2, cooldown=2),
    Ability(name="attack_buff", near=0, far=2, cooldown=2, duration=3, amount=50),
    Ability(name="defence_buff", near=0, far=2, cooldown=2, duration=3, amount=50),
)


@dataclass(frozen=True, kw_only=True)
class Ruleset:
    """Every number and switch of a game. Proportions are whole percentages."""

    name: str = "classic"
    unit_types: tuple[UnitType, ...] = _UNIT_TYPES
    structure_types: tuple[StructureType, ...] = _STRUCTURE_TYPES
    ability_types: tuple[Ability, ...] = _ABILITIES
    enabled_units: tuple[str, ...] = tuple(unit.code for unit in _UNIT_TYPES)

    starting_gold: int = 250
    max_units_per_player: int = 50
    regeneration_percent: int = 50
    mountain_vision: int = 1

    counter_percent: int = 80
    defence_percent: int = 5
    max_defence_percent: int = 90
    charge_percent: int = 50
    charge_tiles: int = 3
    flank_percent: int = 50
    evade_percent: int = 15
    forest_evade_percent: int = 30

    terrain_move_cost: tuple[tuple[str, Fraction], ...] = ()
    charge_distance: str = "displacement"
    damage_model: str = "flat"
    forest_concealment: bool = False
    hq_always_visible: bool = False
    begin_first_turn: bool = False

    mechanics: tuple[Mechanic, ...] = ()  # of a variant, in the order in which they apply
    shuffle_percent: int = 0  # how far each game's seed may move the units' numbers
    unshuffled: tuple[UnitType, ...] = ()  # `unit_types` as they were, once a seed has done so

    # Hooks, by name and in order. `turns` holds the function that goes with each.
    turn_start: tuple[str, ...] = ("ready_units", "collect_income", "auto_heal")
    turn_end: tuple[str, ...] = ("stand_down", "restore_vacated", "regenerate")

    # The lists above by code or name. Plain fields, since they are read at every step.
    units: Mapping[str, UnitType] = field(init=False, repr=False, compare=False)
    structures: Mapping[str, StructureType] = field(init=False, repr=False, compare=False)
    abilities: Mapping[str, Ability] = field(init=False, repr=False, compare=False)
    in_play: Mapping[str, Mechanic] = field(init=False, repr=False, compare=False)
    replaced: frozenset[str] = field(init=False, repr=False, compare=False)  # by the mechanics
    even_ground: bool = field(init=False, repr=False, compare=False)  # all steps are alike

    def __post_init__(self) -> None:
        types = (*self.unit_types, *(kind for each in self.mechanics for kind in each.unit_types))
        object.__setattr__(self, "units", {each.code: each for each in types})
        object.__setattr__(self, "structures", {each.code: each for each in self.structure_types})
        object.__setattr__(self, "abilities", {each.name: each for each in self.ability_types})
        object.__setattr__(self, "in_play", {each.name: each for each in self.mechanics})
        replaced = frozenset(name for each in self.mechanics for name in each.replaces)
        object.__setattr__(self, "replaced", replaced)
        uneven = self.terrain_move_cost or self.using("step_costs") or self.using("footing")
        object.__setattr__(self, "even_ground", not uneven)

    def __hash__(self) -> int:
        return hash((self.name, self.unit_types[0].cost))  # cheap, since routes are cached by it

    def using(self, seam: str) -> tuple[Mechanic, ...]:
        """The mechanics in play that override the Mechanic method with that name."""
        return tuple(each for each in self.mechanics if each.overrides(seam))

    def stats(self, unit: Unit) -> UnitType:
        """A unit's statistics: those of its type, unless a mechanic makes it of several."""
        if unit.tags and self._composer:
            return self._composer.stats_of(self, unit)
        return self.units[unit.kind]

    @cached_property
    def _composer(self) -> Mechanic | None:
        return next(iter(self.using("stats_of")), None)

    @cached_property
    def has_secrets(self) -> bool:
        """Whether something is hidden from players even without fog."""
        return any(each.keeps_secrets for each in self.mechanics)

    @property
    def has_income(self) -> bool:
        return "collect_income" not in self.replaced

    @property
    def currency(self) -> str:
        """What units are bought with. Where there is no income, that is an army's points."""
        return "gold" if self.has_income else "points"

    @cached_property
    def wordings(self) -> tuple[str, ...]:
        """The templates that word the mechanics in play."""
        return tuple(dict.fromkeys(each.wording for each in self.mechanics))

    @cached_property
    def features(self) -> frozenset[str]:
        """The codes of what a map may hold beyond the classic terrain."""
        return frozenset(code for each in self.mechanics for code in each.features)

    @cached_property
    def tags(self) -> Mapping[str, Tag]:
        """The tags that the mechanics in play put on units, by name."""
        return {name: tag for each in self.mechanics for name, tag in each.tags.items()}

    @cached_property
    def marker_marks(self) -> Mapping[str, str]:
        """The mark for each kind of thing that the mechanics in play put on tiles."""
        return {kind: mark for each in self.mechanics for kind, mark in each.marker_marks.items()}

    @cached_property
    def own_tools(self) -> Mapping[str, Tool]:
        """The tools that the mechanics in play add, by name."""
        return {name: tool for each in self.mechanics for name, tool in each.tools.items()}

    def tools_with(self, field: str) -> list[str]:
        """The names of those that take a field."""
        return [name for name, tool in self.own_tools.items() if field in tool.fields]

    @cached_property
    def tool_owners(self) -> Mapping[str, Mechanic]:
        """The mechanic behind each of those tools."""
        return {name: each for each in self.mechanics for name in each.tools}

    @cached_property
    def idle_kinds(self) -> frozenset[str]:
        """The kinds of action that leave a unit with nothing to do, if it has no others."""
        shortcuts = (name for name, tool in self.own_tools.items() if tool.is_shortcut)
        return frozenset({"wait", "cancel", *shortcuts})

    @cached_property
    def finishing_tools(self) -> tuple[str, ...]:
        return tuple(name for name, tool in self.own_tools.items() if tool.is_finishing)

    @cached_property
    def own_steps(self) -> Mapping[str, Mechanic]:
        """The mechanic behind each damage step that a mechanic adds."""
        return {step.name: each for each in self.mechanics for step in each.damage_steps}

    @cached_property
    def roller(self) -> Mechanic | None:
        """The mechanic that leaves damage to chance, if there is one."""
        return next(iter(self.using("roll")), None)

    @cached_property
    def turn_order(self) -> Mechanic | None:
        """The mechanic that says whose turn is next, if there is one."""
        return next(iter(self.using("next_turn")), None)

    @cached_property
    def perilous(self) -> bool:
        """Whether a route can have hazards, so that a move can hurt."""
        return bool(self.using("route_hazards"))

    @cached_property
    def route_readers(self) -> tuple[Mechanic, ...]:
        """The mechanics that are told the route of each move."""
        return self.using("on_move")

    @cached_property
    def gatekeepers(self) -> tuple[Mechanic, ...]:
        """The mechanics that can forbid a unit a kind of action outright."""
        return self.using("forbids")

    @cached_property
    def aimers(self) -> tuple[Mechanic, ...]:
        """The mechanics that extend an attack's range or can block its line of sight."""
        return (*self.using("extra_range"), *self.using("blocks_shot"))

    @cached_property
    def damage_steps(self) -> tuple[DamageStep, ...]:
        """The multipliers of a hit, in the order in which they apply."""
        wounds = [DamageStep("wounds", rounded=False)] if self.damage_model == "hp_scaled" else []
        return (
            *wounds,
            DamageStep("counter"),
            DamageStep("charge", shift=1),
            DamageStep("flank", shift=1),
            DamageStep("attack_buff", shift=1),
            *(step for each in self.mechanics for step in each.damage_steps),
            DamageStep("defence", at_least=1),
            DamageStep("defence_buff", at_least=1, guard=1),
        )

    @cached_property
    def step_scale(self) -> int:
        """How many parts a movement point has, so that every step costs a whole number."""
        parts = EIGHTHS if self.using("step_costs") else 1
        return lcm(parts, *(cost.denominator for _, cost in self.terrain_move_cost))

    @cached_property
    def step_costs(self) -> Mapping[str, int]:
        """The cost of entering each walkable terrain, in parts of `step_scale`."""
        costs = dict(self.terrain_move_cost)
        return {code: int(costs.get(code, 1) * self.step_scale) for code in WALKABLE}

    @cached_property
    def most_steps(self) -> Mapping[str, int]:
        """How many tiles each type of unit can cover in one move, over the cheapest terrain."""
        modified = (
            each.cheapest_step() * self.step_scale // EIGHTHS for each in self.using("step_costs")
        )
        cheapest = min([*self.step_costs.values(), *modified])
        return {
            unit.code: unit.movement * self.step_scale // cheapest for unit in self.units.values()
        }

    @cached_property
    def longest_range(self) -> Mapping[str, int]:
        """The greatest distance at which each type of unit can attack or use an ability."""
        return {
            unit.code: max(
                [
                    unit.far + unit.mountain_range + self.extra_range(unit, MAX_HEIGHT),
                    *(self.abilities[name].far for name in unit.abilities),
                ]
            )
            for unit in self.units.values()
        }

    def extra_range(self, stats: UnitType, above: int) -> int:
        """The range that mechanics add to an attack from that many steps above its target."""
        return sum(each.extra_range(stats, above) for each in self.aimers)

    @cached_property
    def tools(self) -> tuple[str, ...]:
        """The tools that a player may be offered: the kinds of action, then the two queries."""
        in_play = {name for code in self.enabled_units for name in self.units[code].abilities}
        abilities = [name for name in self.abilities if name in in_play]
        actions = ("create_unit", "move", "seize", "wait", "attack", *abilities)
        tools = (*actions, *self.own_tools, "end_turn", "resign", "forecast", "threats")
        return tuple(tool for tool in tools if tool not in self.replaced)


CLASSIC = Ruleset()
