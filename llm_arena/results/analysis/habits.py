"""Counting a player's habits in one game, under any rules. `docs/analysis.md` defines each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, get_args

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from llm_arena.game.entries import ActionEntry
from llm_arena.results.analysis.games import Record, is_played_turn
from llm_arena.results.analysis.rule_sets import STYLES
from llm_arena.support.errors import MismatchError
from llm_arena.support.text import listed, where
from tactics_engine import Action, EngineError, IllegalActionError, State, View, apply
from tactics_engine import events as ev
from tactics_engine.board import BUILDING, HQ
from tactics_engine.combat import forecast, in_range
from tactics_engine.dice import LoadedDice
from tactics_engine.grid import Point, tiles_in
from tactics_engine.legality import site_mask, unit_masks
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.state import ActionContext, known_units
from tactics_engine.structures import structure_hp, structure_type
from tactics_engine.units import BUILT, READY, Unit, UnitRef
from tactics_engine.view import view_of

Habit = Literal[
    "idle_gold", "idle_units", "abandoned_seizures", "missed_kills", "missed_wins", "losing_trades"
]
HABITS: tuple[Habit, ...] = get_args(Habit)
# The tool without which each means nothing.
_NEEDS: dict[Habit, str] = {
    "idle_gold": "create_unit", "idle_units": "move", "abandoned_seizures": "seize",
    "missed_kills": "attack", "missed_wins": "attack", "losing_trades": "attack",
}  # fmt: skip
_WORTH = {"gold": "gold's worth", "points": "points' worth"}


class Finding(BaseModel):
    """A habit as it showed in one turn."""

    habit: Habit
    turn: NonNegativeInt
    ply: NonNegativeInt = 0
    count: PositiveInt = 1
    size: NonNegativeInt  # the gold, worth of units or HP at stake, which ranks the examples
    what: str
    at: NonNegativeInt  # the step of the replay that shows it
    tiles: list[Point] = []  # that it is about


class SeatHabits(BaseModel):
    turns: NonNegativeInt = 0  # that it finished, and had a say in
    seizures: NonNegativeInt = 0  # that it began
    attacks: NonNegativeInt = 0
    gold_kept: NonNegativeInt = 0  # at the ends of its turns, added up
    most_gold: NonNegativeInt = 0  # at the end of one
    built: Counter[str] = Counter()  # by the name of the type
    abilities: Counter[str] = Counter()  # uses
    casters: Counter[str] = Counter()  # for each ability, the turns of the units that had it
    findings: list[Finding] = []
    # The habits that the rules do not have, and the figures of each of their `STYLES`.
    lacking: list[Habit] = Field(default=[], exclude_if=lambda habits: not habits)
    styles: dict[str, Counter[str]] = Field(default={}, exclude_if=lambda styles: not styles)


def count_habits(record: Record) -> list[SeatHabits]:
    """For each seat. Raises MismatchError for an action that the engine refuses."""
    state = record.start.copy()
    counters = [_HabitCounter(state, seat) for seat in state.seats]
    for name in STYLES.keys() & state.rules.in_play.keys():
        for counter, figures in zip(counters, _style_figures(record, name), strict=True):
            counter.habits.styles[name] = figures
    for ply, entries in enumerate(record.turns()):
        if entries[0].seat != state.mover:
            raise MismatchError(f"action {entries[0].index}: it is not that player's turn.")
        counters[state.mover - 1].play_turn(entries, ply)
    return [each.habits for each in counters]


def _style_figures(record: Record, name: str) -> list[Counter[str]]:
    """For each seat."""
    state, figures = record.start.copy(), [Counter[str]() for _ in record.start.seats]
    for entry in record.actions:
        before = state.copy()
        for seat, figure, amount in STYLES[name].counts(before, entry.action, _play(state, entry)):
            figures[seat - 1][figure] += amount
    return figures


def _play(state: State, entry: ActionEntry) -> list[ev.Event]:
    try:
        return apply(state, entry.action, LoadedDice(entry.rolls))
    except EngineError as error:
        raise MismatchError(f"action {entry.index}: {error}.") from error


class _HabitCounter:
    """Plays one seat's turns on the true position, and notes what the seat left undone."""

    def __init__(self, state: State, seat: int) -> None:
        self.habits, self._state, self._seat = SeatHabits(), state, seat
        self.habits.lacking = [each for each in HABITS if _NEEDS[each] in state.rules.replaced]
        # A game may start from a position in which seizures are under way.
        left = state.vacated if state.mover == seat else ()
        self._seizing = {
            tile
            for tile in (*tiles_in(state.armies[seat]), *left)
            if tile in state.structure_hp and state.owner(tile) not in state.teams[seat]
        }
        self.habits.seizures = len(self._seizing)
        self._saving: Finding | None = None

    def play_turn(self, entries: Sequence[ActionEntry], ply: int) -> None:
        state, turn = self._state, _TurnTracker(self._state)
        self._seizing &= state.structure_hp.keys()
        for unit in turn.army:
            self.habits.casters.update(state.rules.units[unit.kind].abilities)
        found: list[Finding] = []
        has_habits = len(self.habits.lacking) < len(HABITS)
        for entry in entries:
            gold, turn.at = state.gold[self._seat], entry.index
            is_ending = entry.action.kind == "end_turn"
            if is_ending and has_habits:
                found = [*turn.findings(), *self._abandoned(turn), *self._idle_gold(turn)]
                found = [each for each in found if each.habit not in self.habits.lacking]
            elif entry.action.source and has_habits:
                turn.before(entry.action)
            for event in _play(state, entry):
                # Ending a turn can put what a player has bought on the board.
                if not is_ending or (
                    isinstance(event, ev.Built) and event.unit.owner == self._seat
                ):
                    self._note(event, turn)
        if is_played_turn(entries, state):
            self.habits.turns += 1
            self.habits.findings += [each.model_copy(update={"ply": ply}) for each in found]
            self.habits.gold_kept += gold
            self.habits.most_gold = max(self.habits.most_gold, gold)

    def _note(self, event: ev.Event, turn: "_TurnTracker") -> None:
        state = self._state
        if event.added_kind:
            self.habits.built[state.rules.units[event.added_kind].name] += 1
        match event:
            case ev.Built() if event.is_new:
                stats = state.rules.units[event.unit.kind]
                self.habits.built[stats.name] += 1
                turn.sites |= 1 << state.board.grid.tiles[event.at]
                saved = self._saving
                if saved and stats.cost > saved.size and saved in self.habits.findings:
                    self.habits.findings.remove(saved)
            case ev.Hurt() if event.by and not event.hp:
                turn.scorers.add(event.by)
            case ev.UsedAbility():
                self.habits.abilities[event.ability] += 1
            case ev.Seized():
                tile = state.board.grid.tiles[event.at]
                self.habits.seizures += tile not in self._seizing
                (self._seizing.discard if event.captured else self._seizing.add)(tile)
                turn.scorers.add(event.unit)
            case ev.Attacked() if event.unit and event.unit.owner == self._seat:
                self.habits.attacks += 1
                turn.scorers |= set() if event.target_hp else {event.unit}

    def _abandoned(self, turn: "_TurnTracker") -> Iterator[Finding]:
        state = self._state
        for tile in sorted(self._seizing.intersection(state.vacated) - state.units.keys()):
            kind, hp = structure_type(state, tile), structure_hp(state, tile)
            at = state.board.grid.points[tile]
            what = f"left the {kind.name} at {where(at)} with {hp} of {kind.health} HP to go"
            yield turn.finding("abandoned_seizures", kind.health - hp, what, [at])

    def _idle_gold(self, turn: "_TurnTracker") -> Iterator[Finding]:
        state, rules, seat = self._state, self._state.rules, self._seat
        gold, prices = state.gold[seat], [rules.units[kind].cost for kind in rules.enabled_units]
        self._saving = None
        if not prices or gold < min(prices) or len(state.army(seat)) >= rules.max_units_per_player:
            return
        unused = state.holdings[seat] & state.board.masks[BUILDING] & ~turn.sites
        if sites := site_mask(ActionContext(state, state.mover)):
            what = f"kept {gold:,} gold, with a Building free"
        elif gold >= max(prices) and (sites := unused & state.armies[seat]):
            what = f"kept {gold:,} gold, with its own unit in the way on a Building"
        else:
            return
        self._saving = turn.finding("idle_gold", gold, what, state.board.grid.points_in(sites))
        yield self._saving


class _TurnTracker:
    """What the mover's units could have done in one turn, and what they did."""

    def __init__(self, state: State) -> None:
        self._state, self.army = state, state.army(state.mover)
        # A game may start in mid-turn too.
        self.sites = sum(1 << unit.tile for unit in self.army if unit.phase is BUILT)  # built on
        self.scorers: set[UnitRef] = set()  # that killed or seized
        self._workers = {u.ref for u in self.army if u.phase is not READY or u.trip or u.hasted}
        self._sure_kills: dict[
            UnitRef, dict[UnitRef, Finding]
        ] = {}  # each unit's, if it misses them
        self._win: Finding | None = None
        self._trades: list[tuple[UnitRef, Finding]] = []  # with the target
        self.at = 0  # the index in the replay of the action that comes next

    def finding(
        self, habit: Habit, size: int, what: str, tiles: list[Point], *, is_chance: bool = False
    ) -> Finding:
        """A chance shows before the next action, which may spoil it. All else shows after it."""
        at = self.at + (not is_chance)
        return Finding(habit=habit, turn=self._state.turn, size=size, what=what, at=at, tiles=tiles)

    def before(self, action: Action) -> None:
        state = self._state
        unit = state.units.get(state.board.grid.tiles.get(action.source or (-1, -1), -1))
        if unit is None or unit.owner != state.mover:
            return
        self._look_for_chances(unit)
        if action.kind not in ("wait", "cancel", *state.rules.finishing_tools):
            self._workers.add(unit.ref)
        target = state.units.get(state.board.grid.tiles.get(action.target or (-1, -1), -1))
        if action.kind == "attack" and target:
            self._weigh(unit, target)

    def findings(self) -> Iterator[Finding]:
        """Just before the turn ends."""
        state = self._state
        for unit in state.army(state.mover):
            self._look_for_chances(unit)
        if self._win:
            yield self._win
        yield from self._missed_kills()
        yield from (finding for target, finding in self._trades if state.find(target))
        if idle := [unit for unit in self.army if self._is_idle(unit)]:
            names = listed([f"{unit.kind}{unit.number}" for unit in idle])
            size = round(sum(self._worth(unit, unit.hp) for unit in idle))
            what = f"gave {names} nothing to do"
            found = self.finding("idle_units", size, what, [unit.at for unit in idle])
            yield found.model_copy(update={"count": len(idle)})

    def _missed_kills(self) -> Iterator[Finding]:
        """As many as could all have been made: a unit has one blow, and an enemy one life."""
        state, killers = self._state, dict[UnitRef, UnitRef]()

        def assign(unit: UnitRef, tried: set[UnitRef]) -> bool:
            for enemy in self._sure_kills[unit]:
                if enemy not in tried and state.find(enemy):
                    tried.add(enemy)
                    if enemy not in killers or assign(killers[enemy], tried):
                        killers[enemy] = unit
                        return True
            return False

        for unit in self._sure_kills:
            if unit not in self.scorers:
                assign(unit, set())
        for enemy, unit in killers.items():
            yield self._sure_kills[unit][enemy]

    def _is_idle(self, began: Unit) -> bool:
        state = self._state
        unit = state.units.get(began.tile)
        if unit is None or unit.ref != began.ref or unit.ref in self._workers or unit.tag("order"):
            return False
        context = ActionContext(state, state.mover)
        if context.held >> unit.tile & 1 or unit.at in dormant(state):
            return False
        kinds = unit_masks(context, unit.in_phase(READY)).keys()
        return bool(kinds - {*state.rules.idle_kinds, *state.rules.finishing_tools})

    def _worth(self, unit: Unit, hp: Fraction | int) -> Fraction:
        stats = self._state.rules.units[unit.kind]
        return Fraction(stats.cost, stats.health) * hp

    def _weigh(self, unit: Unit, target: Unit) -> None:
        state = self._state
        expected = forecast(state, unit, target)
        if not any(outcome.counter for outcome in expected.outcomes):
            return
        gain = self._worth(target, target.hp - expected.mean("target_hp"))
        cost = self._worth(unit, unit.hp - expected.mean("attacker_hp"))
        if cost > gain or expected.dies > 0.5:
            view = view_of(state, state.mover)
            names = [view.name(view.position.units[each.tile]) for each in (unit, target)]
            price = "its life" if expected.dies > 0.5 else f"{round(cost):,}"
            trade = f"{round(gain):,} {_WORTH[state.rules.currency]} of HP for {price}"
            what = f"sent {names[0]} against {names[1]}, to take {trade}"
            size = max(0, round(cost - gain))
            finding = self.finding("losing_trades", size, what, [unit.at, target.at])
            self._trades.append((target.ref, finding))

    def _look_for_chances(self, unit: Unit) -> None:
        """Note the sure kills and wins that it knows to be a move and an action away."""
        state, rules, grid = self._state, self._state.rules, self._state.board.grid
        if unit.phase is not READY or unit.paralysis:
            return
        steps = 0 if unit.trip else rules.most_steps[unit.kind]
        enemies = known_units(state, unit.owner) & ~state.friends(unit.owner)
        near = grid.ring(unit.tile, 0, steps + rules.longest_range[unit.kind])
        weak = sum(1 << t for t in tiles_in(enemies & near) if self._may_kill(unit, state.units[t]))
        hqs = state.board.masks[HQ] & near & ~state.holdings[unit.owner]
        if not (weak or hqs):
            return
        view = view_of(state, unit.owner)
        unit = view.position.units[unit.tile]
        stands = 1 << unit.tile | view.masks(unit).get("move", 0)
        for stand in tiles_in(stands):
            for tile in tiles_in(in_range(view.position, unit.kind, stand, weak)):
                self._try_to_kill(view, unit, stand, tile)
        for stand in tiles_in(stands & hqs):
            self._try_to_capture(view, unit, stand)

    def _may_kill(self, unit: Unit, target: Unit) -> bool:
        """A quick bound, which spares most forecasts."""
        rules = self._state.rules
        stats = rules.units[unit.kind]
        trait = max(rules.charge_percent, rules.flank_percent) if stats.traits else 0
        buff = rules.abilities["attack_buff"].amount if unit.attack_buff else 0
        most = max(stats.attack, stats.ranged_attack or 0, 1) * (100 + trait) * (100 + buff)
        return bool(rules.mechanics) or most >= 100 * 100 * target.hp

    def _try_to_kill(self, view: View, unit: Unit, stand: int, tile: int) -> None:
        state, kills = self._state, self._sure_kills.setdefault(unit.ref, {})
        enemy, at = view.position.units[tile], state.board.grid.points[stand]
        try:
            if state.units[tile].ref in kills or view.forecast(unit.at, at, enemy.at).kills < 1:
                return
        except IllegalActionError:
            return
        what = f"could have killed {view.name(enemy)} with {view.name(unit)} from {where(at)}"
        size, tiles = state.rules.units[enemy.kind].cost, [unit.at, at, enemy.at]
        kills[state.units[tile].ref] = self.finding(
            "missed_kills", size, what, tiles, is_chance=True
        )
        foes = state.foes(unit.owner)
        if not state.fog and len(foes) == 1 and state.armies[foes[0]] == 1 << tile:
            self._win = self.finding("missed_wins", 0, f"{what}, and won", tiles, is_chance=True)

    def _try_to_capture(self, view: View, unit: Unit, stand: int) -> None:
        known, at = view.position, view.position.board.grid.points[stand]
        if not view.is_enemy(known.owner(stand)) or view.route_hazards(unit).get(at):
            return
        foes = known.foes(unit.owner)
        is_last = len(foes) == 1 and known.holdings[foes[0]] & known.board.masks[HQ] == 1 << stand
        if len(known.sides) > 2 and not is_last:
            return
        can_seize = not known.rules.mechanics or any(
            (each.kind, each.stand) == ("seize", at) for each in view.options(unit)
        )
        if can_seize and view.seizure(unit, at)[0] >= structure_hp(known, stand):
            what = f"could have won by seizing the HQ at {where(at)} with {view.name(unit)}"
            self._win = self.finding("missed_wins", 0, what, [unit.at, at], is_chance=True)
