"""The first round of `orders`: each player buys an army in secret, and then all deploy in turns."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, takewhile
from typing import Any, ClassVar, NamedTuple

from tactics_engine.actions import END_TURN, Action
from tactics_engine.board import HQ
from tactics_engine.dice import Dice
from tactics_engine.elimination import eliminate
from tactics_engine.errors import RulesError
from tactics_engine.events import Built, Event, Names, Observer
from tactics_engine.grid import Grid, steps_to, tiles_in
from tactics_engine.mechanic import Mechanic, NumberTable, Stages, Tag, Tool, number, number_table
from tactics_engine.mechanics.orders.manoeuvres import home_first
from tactics_engine.mechanics.orders.regiments import REGIMENT, regiments
from tactics_engine.refusals import Reason
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import ActionContext, State
from tactics_engine.structures import add_unit

RECRUIT, DEPLOY = "recruit", "deploy"
RARITIES = ("base", "elite", "rare")
_SIZES = {"W": 3, "M": 2, "C": 1, "A": 3, "K": 2, "R": 2, "S": 1, "B": 1}


class MusterCode(Reason):
    NOT_RECRUITING = "not_recruiting", "armies are bought in the first turn only"
    TOO_FEW_POINTS = "too_few_points", "the regiment costs more points than are left"
    TOO_RARE = "too_rare", "the army has too few units of the rarity below"
    NO_ROOM = "no_room", "the army would not fit in its deployment zone, or its limit"
    NOT_DEPLOYING = "not_deploying", "no regiment is due to be deployed"
    NOT_IN_RESERVE = "not_in_reserve", "no regiment of that type waits to be deployed"
    OUTSIDE_ZONE = "outside_zone", "the tile is not a free one of the deployment zone"


@dataclass(frozen=True, slots=True)
class Recruited(Event):
    """A player bought a regiment, which waits to be deployed."""

    seat: int
    kind: str
    size: int
    points: int

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.seat == observer.seat else None

    def words(self, names: Names) -> str:
        regiment = _counted(self.size, names.kind(self.kind))
        return f"player {self.seat} recruits {regiment} for {self.points} points"


@dataclass(frozen=True, slots=True)
class Deployed(Built):
    """A unit was put on the board with its regiment."""

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} is deployed at {names.tile(self.at)}"


class Roster(NamedTuple):
    """The mechanic's data. A View's has only its own player's reserves."""

    recruiting: bool
    reserves: tuple[str, ...]  # for each seat, a code for each regiment that waits to be deployed
    queue: tuple[int, ...] = ()  # the seats that deploy the remaining regiments, in order


@dataclass(frozen=True)
class Muster(Mechanic):
    """Armies are bought whole with `starting_gold` points, and there is no income or building."""

    name = "muster"
    wording = "variant_orders.jinja"
    needs = ("secret_orders",)
    replaces = ("create_unit", "collect_income", "auto_heal")
    keeps_secrets = True
    events = (Recruited, Deployed)
    refusals = (*MusterCode,)
    tags: ClassVar = {
        REGIMENT: Tag(("1",), True, "in regiment {}", pattern=r"[1-9][0-9]{0,8}", is_group=True)
    }
    tools: ClassVar = {RECRUIT: Tool(("unit_type",)), DEPLOY: Tool(("unit_type", "x", "y"))}
    sizes: NumberTable = number_table(_SIZES, 1, 9)
    elite: tuple[str, ...] = ("M", "C", "K", "R")
    rare: tuple[str, ...] = ("S", "B")
    ratio: int = number(2, 0, 9)  # units of one rarity that allow one of the next

    def size(self, kind: str) -> int:
        return dict(self.sizes)[kind]

    def rarity(self, kind: str) -> int:
        """An index into RARITIES."""
        return 2 if kind in self.rare else int(kind in self.elite)

    def price(self, rules: Ruleset, kind: str) -> int:
        return rules.units[kind].cost * self.size(kind)

    def check_rules(self, rules: Ruleset) -> None:
        first = [kind for kind in rules.enabled_units if not (self.ratio and self.rarity(kind))]
        usual = {unit.code: unit.cost for unit in rules.unshuffled or rules.unit_types}
        dearest = 100 + rules.shuffle_percent
        if not any(
            self.size(kind) * ((usual[kind] * dearest + 50) // 100) <= rules.starting_gold
            and self.size(kind) <= rules.max_units_per_player
            for kind in first
        ):
            raise RulesError(
                f"No army can be bought: with {rules.starting_gold} points (starting_gold) and "
                f"max_units_per_player = {rules.max_units_per_player}, a player cannot be sure of "
                'one regiment of base units. The prices in points come with extends = "orders".'
            )

    def apply_odds(self, state: State) -> None:
        now = roster(state)
        for seat in state.seats:
            if now.recruiting and seat >= state.mover and not now.reserves[seat]:
                state.gold[seat] = state.rules.starting_gold * state.odds.get(seat, 100) // 100

    def begin_turn(self, state: State, seat: int) -> None:
        if self.name not in state.mechanic_data:
            _store(state, Roster(state.turn == 0, ("",) * len(state.teams)))

    def sites(self, context: ActionContext, tool: str, kind: str, tiles: int) -> int | Reason:
        if tool == RECRUIT:
            return self._cannot_recruit(context, kind) or tiles
        if not due(context.state, context.seat):
            return MusterCode.NOT_DEPLOYING
        if kind not in roster(context.state).reserves[context.seat]:
            return MusterCode.NOT_IN_RESERVE
        return tiles & _room(context) or MusterCode.OUTSIDE_ZONE

    def _cannot_recruit(self, context: ActionContext, kind: str) -> Reason | None:
        state, seat, now = context.state, context.seat, roster(context.state)
        if not now.recruiting:
            return MusterCode.NOT_RECRUITING
        if self.price(state.rules, kind) > state.gold[seat]:
            return MusterCode.TOO_FEW_POINTS
        counts, rarity = self._counts(now.reserves[seat] + kind), self.rarity(kind)
        if rarity and counts[rarity] * self.ratio > counts[rarity - 1]:
            return MusterCode.TOO_RARE
        return MusterCode.NO_ROOM if sum(counts) > _most_units(context) else None

    def _counts(self, kinds: str) -> list[int]:
        """How many units of each rarity those regiments have."""
        return [sum(self.size(k) for k in kinds if self.rarity(k) == n) for n in range(3)]

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        kind = action.choice
        assert kind
        if action.target:
            yield self._deploy(state, seat, kind, state.board.grid.tiles[action.target])
            return
        price = self.price(state.rules, kind)
        state.gold[seat] -= price
        _set_reserves(state, seat, roster(state).reserves[seat] + kind)
        yield [Recruited(seat, kind, self.size(kind), price)]

    def _deploy(self, state: State, seat: int, kind: str, tile: int) -> list[Event]:
        """Place a regiment on a tile and the free ones of the zone that are nearest to it."""
        now, board = roster(state), state.board
        _store(state, now._replace(queue=now.queue[1:]))
        _set_reserves(state, seat, now.reserves[seat].replace(kind, "", 1))
        context, order = ActionContext(state, seat), home_first(state, seat)
        steps = steps_to(board.grid, board.walkable & context.explored, 1 << tile)
        free = tiles_in(_room(context) & ~sum(state.armies))
        label, events = str(state.built[seat] + 1), list[Event]()
        for each in sorted(free, key=lambda t: (steps[t], order(t)))[: self.size(kind)]:
            unit = add_unit(state, seat, kind, each).tagged(REGIMENT, label)
            state.place(unit)
            events.append(Deployed(unit.ref, unit.at))
        return events

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        if action != END_TURN:
            return
        if roster(state).recruiting:
            yield _close_recruiting(state, seat)
            return
        while due(state, seat):  # or a player could wait to see where the others deploy
            hqs = tiles_in(state.holdings[seat] & state.board.masks[HQ])
            kind = roster(state).reserves[seat][0]
            yield self._deploy(state, seat, kind, hqs[0] if hqs else 0)

    def next_turn(self, state: State, seat: int) -> tuple[int, int] | None:
        now = roster(state)
        if state.turn or now.recruiting:
            return None
        playing = [each for each in state.seats if each not in state.eliminated]
        return (0, now.queue[0]) if now.queue else (1, playing[0])

    def on_elimination(self, state: State, seat: int) -> None:
        now = roster(state)
        _store(state, now._replace(queue=tuple(each for each in now.queue if each != seat)))
        _set_reserves(state, seat, "")

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        now, context = roster(state), ActionContext(state, seat)
        if state.turn:
            return {"stage": "battle"}
        return {
            "stage": RECRUIT if now.recruiting else DEPLOY,
            "reserves": list(now.reserves[seat]),
            "rarities": dict(zip(RARITIES, self._counts(now.reserves[seat]), strict=True)),
            "recruits": [
                k for k in state.rules.enabled_units if not self._cannot_recruit(context, k)
            ],
            "most_units": _most_units(context),
            "zone": state.board.grid.points_in(_room(context)),
            "due": due(state, seat),
            "waiting": dict(sorted(Counter(now.queue).items())),
        }

    def seat_notes(self, state: State, seat: int) -> list[str]:
        units, reserves = state.rules.units, roster(state).reserves[seat]
        army = ", ".join(_counted(self.size(kind), units[kind].name) for kind in reserves)
        now = due(state, seat) if seat == state.mover else 0
        notes = [f"{_counted(now, 'regiment')} to deploy now"] if now else []
        return [*notes, f"in reserve: {army}"] if army else notes

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        kind = action.choice
        assert kind
        if action.kind == DEPLOY:
            return [f"x{self.size(kind)}"]
        price, rarity = self.price(state.rules, kind), RARITIES[self.rarity(kind)]
        return [f"x{self.size(kind)} {rarity:<5}{price:>4}"]

    def conceal(self, known: State, seat: int, state: State) -> None:
        """Number each of others' regiments as the first of its units that the player saw."""
        met, alive = state.knowledge[seat].met, {unit.ref for unit in state.units.values()}
        for units in (each for n in state.seats if n != seat for each in regiments(state, n)):
            first, seen = units[0], [each for each in units if each.tile in known.units]
            if seen and (label := first.tag(REGIMENT)):
                numbers = range(int(label), int(label) + self.size(first.kind))
                dead = {first.ref._replace(number=number) for number in numbers} - alive
                least = min(met[ref] for ref in (*dead, *(u.ref for u in units)) if ref in met)
                for unit in seen:
                    known.place(known.units[unit.tile].tagged(REGIMENT, str(least)))

    def visible_data(self, state: State, seat: int) -> Any:
        now = roster(state)
        return now._replace(reserves=tuple(r * (n == seat) for n, r in enumerate(now.reserves)))

    def load_data(self, state: State, saved: Any) -> Any:
        recruiting, reserves, queue = saved
        codes = set(state.rules.enabled_units)
        valid = (
            isinstance(recruiting, bool)
            and len(reserves) == len(state.teams)
            and all(isinstance(each, str) and set(each) <= codes for each in reserves)
            and all(type(seat) is int for seat in queue)
            and sorted(queue) == ([] if recruiting else sorted(_snake(reserves)))
            and not (state.turn and (recruiting or queue))
        )
        if not valid:
            raise ValueError("the regiments in reserve do not fit the order of deployment")
        return Roster(recruiting, tuple(reserves), tuple(queue))


def roster(state: State) -> Roster:
    found: Roster = state.mechanic_data[Muster.name]
    return found


def due(state: State, seat: int) -> int:
    """How many regiments a player has yet to deploy in this turn."""
    return len(list(takewhile(seat.__eq__, roster(state).queue)))


def _counted(how_many: int, noun: str) -> str:
    return f"{how_many} {noun}{'s' * (how_many != 1)}"


def _store(state: State, now: Roster) -> None:
    state.mechanic_data = {**state.mechanic_data, Muster.name: now}


def _set_reserves(state: State, seat: int, kinds: str) -> None:
    now = roster(state)
    _store(state, now._replace(reserves=(*now.reserves[:seat], kinds, *now.reserves[seat + 1 :])))


def _close_recruiting(state: State, seat: int) -> list[Event]:
    """Drop a player's unspent points. After the last player, fix the order of deployment."""
    state.gold[seat] = 0
    has_army = roster(state).reserves[seat] or state.armies[seat]
    events = [] if has_army or seat in state.eliminated else eliminate(state, seat, "elimination")
    if state.is_last_seat(seat):
        reserves = roster(state).reserves
        _store(state, Roster(False, reserves, _snake(reserves)))
    return events


def _snake(reserves: tuple[str, ...]) -> tuple[int, ...]:
    """The seats in the order 1-2-2-1-1-2, each for as long as it has regiments."""
    seats, queue = range(1, len(reserves)), list[int]()
    order = cycle([*seats, *reversed(seats)])
    while len(queue) < sum(map(len, reserves[1:])):
        seat = next(order)
        queue += [seat] * (queue.count(seat) < len(reserves[seat]))
    return tuple(queue)


def _most_units(context: ActionContext) -> int:
    state = context.state
    allowed = state.rules.max_units_per_player - state.armies[context.seat].bit_count()
    return min(allowed, _room(context).bit_count())


def _room(context: ActionContext) -> int:
    """The tiles on which a player can deploy."""
    state, hqs = context.state, context.state.board.masks[HQ]
    own = hqs & state.holdings[context.seat]
    return context.free & _zone(state.board.grid, own, hqs ^ own, len(state.seats))


@lru_cache(maxsize=64)
def _zone(grid: Grid, own: int, others: int, players: int) -> int:
    """The tiles nearest to a player's HQ. The zones take half of the board, and never touch.

    It follows from the HQs alone, which every player knows under fog too.
    """
    home, away = (steps_to(grid, grid.everywhere, hqs) for hqs in (own, others))
    tiles = sorted((t for t in grid.points if home[t] + 2 <= away[t]), key=home.__getitem__)
    wanted = tiles[: max(1, len(grid.points) // (2 * players))]
    return sum(1 << tile for tile in tiles if home[tile] <= home[wanted[-1]])
