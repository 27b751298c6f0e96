"""Turning a person's keys and clicks into actions. It knows a Seat, and nothing of widgets."""

from collections.abc import Callable
from functools import partial

from llm_arena.game.seat import Seat
from llm_arena.game.turns.calls import active_units
from llm_arena.support.text import capital, count
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.screens.cards import forecast_lines, hazard_line
from llm_arena.ui.screens.menus import (
    OrderMenu,
    action_menu,
    best_first,
    build_menu,
    facing_menu,
    target_menu,
)
from llm_arena.ui.screens.rulebook import Rulebook
from llm_arena.ui.screens.tiles import Overlay
from llm_arena.ui.terminal.danger import Danger, danger_after, dangers_in_reach, indirect_threats
from tactics_engine import Action, IllegalActionError, View
from tactics_engine.actions import END_TURN, RESIGN
from tactics_engine.board import BUILDING
from tactics_engine.events import Ambushed, Died, Halted, Sighted
from tactics_engine.grid import Point
from tactics_engine.lookahead import Option
from tactics_engine.mechanics.standing_orders import ORDER
from tactics_engine.refusals import Code, Reason, Refusal
from tactics_engine.units import READY, Unit

# The engine's causes, where they would speak of the person as "the player".
_CAUSES: dict[Reason, str] = {
    Code.NOT_ENOUGH_GOLD: "it costs {cost} and you have {gold} gold",
    Code.UNIT_LIMIT: "you have the limit of {limit} units",
    Code.UNKNOWN_UNIT: "you have no unit there",
    Code.NOT_YOUR_UNIT: "that unit is not yours",
}


def _explain(refusal: Refusal) -> str:
    cause = _CAUSES.get(refusal.code, "").format_map(refusal.facts) or refusal.cause
    return f"Not possible: {cause}."


class Orders:
    """One person's input state: the cursor, the selected unit and the open menu.

    The screen calls a method for each key or click, and then draws `overlay`, `menu` and `hint`.
    """

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._rulebook = Rulebook(seat.view)
        home = (each.at for each in seat.view.structures if each.owner == seat.number)
        self.cursor = next(home, (0, 0))
        self.unit: Unit | None = None  # the selected unit
        self.menu: OrderMenu | None = None
        self.notice = ""  # the answer to the latest key
        self.shows_danger = False
        self._options: list[Option] = []
        self._inspected: Unit | None = None  # an enemy whose threat is shown
        self._dangers: dict[object, dict[Point, Danger]] = {}  # until the next selection

    @property
    def view(self) -> View:
        return self._seat.view

    def begin_turn(self) -> None:
        self._select(None)
        self.cursor = next(iter(self._tab_stops()), self.cursor)

    def point(self, at: Point) -> None:
        if at in self.view.position.board.grid.tiles:
            self.cursor = at

    def step(self, right: int, down: int) -> None:
        """Move the cursor, or the highlight if a menu is open."""
        self.notice = ""
        if self.menu:
            self.menu.index = (self.menu.index + down) % len(self.menu.choices)
        else:
            self.point((self.cursor[0] + right, self.cursor[1] + down))

    def next_stop(self) -> None:
        """Go to the next unit or Building that can still be used."""
        self._select(None)
        if stops := self._tab_stops():
            following = stops.index(self.cursor) + 1 if self.cursor in stops else 0
            self.cursor = stops[following % len(stops)]

    def back(self) -> None:
        """Close the menu, or else deselect the unit."""
        if self.menu and self.unit and not self.unit.trip and self.unit.phase is READY:
            self.menu, self.notice = None, ""
        else:
            self._select(None)

    def confirm(self) -> None:
        """Act on the menu's choice or on the tile under the cursor, as Enter does."""
        if self.menu:
            self._choose(self.menu)
            return
        view, unit, at = self.view, self.unit, self.cursor
        there = view.unit_at(at)
        if unit and there == unit:
            self.menu = action_menu(view, unit, self._options, self._rulebook)
        elif unit and there and any(option.target == there for option in self._options):
            self.menu = target_menu(view, unit, there, self._options, self._rulebook)
        elif unit and there and view.is_enemy(there.owner):
            self.notice = "This unit cannot hit that enemy in this turn."
        elif there:
            self._pick(there)
        elif self._is_build_site(at) and not (unit and at in view.destinations(unit)):
            self._select(None)
            self.menu = build_menu(view, at, self._rulebook)
        elif unit and unit.trip:
            self._select(None)
        elif unit:
            self._play(Action("move", unit.at, at))
        else:
            self.notice = "Nothing of yours to use there. Tab goes to the next thing that is."

    def click(self, at: Point) -> None:
        """Act on a clicked tile. An open menu closes, and the selected unit stays selected."""
        if self.unit and self.unit.phase is not READY:  # only its facing was left to choose
            self._select(None)
        self.menu, self.cursor = None, at
        self.confirm()

    def build(self) -> None:
        sites = [each.at for each in self.view.structures if self._is_build_site(each.at)]
        self._select(None)
        if sites:
            self.cursor = self.cursor if self.cursor in sites else sites[0]
            self.menu = build_menu(self.view, self.cursor, self._rulebook)
        else:
            self.notice = "You have no empty Building. Move a unit off one, or capture another."

    def wait(self) -> None:
        self._play(Action("wait", self.unit.at if self.unit else self.cursor))

    def undo(self) -> None:
        view = self.view
        moved = [unit for unit in view.own_units if unit.trip]
        if not moved:
            self.notice = "There is no move to take back. Attacks and purchases are final."
            return
        # Of several, the one pointed at; failing that, one that the rules allow.
        unit = max(moved, key=lambda u: (u.at == self.cursor, "cancel" in view.masks(u)))
        self._play(Action("cancel", unit.at))

    def toggle_danger(self) -> None:
        self.shows_danger, self._inspected = not self.shows_danger, None
        if not self.shows_danger:
            self.notice = ""
        elif self.view.enemy_units:
            self.notice = "-7 is damage, and † kills."
        else:
            self.notice = "No enemy is in sight, so no danger is marked."

    def end_turn(self) -> None:
        self._play(END_TURN)

    def resign(self) -> None:
        self._play(RESIGN)

    def unused(self) -> list[str]:
        """What ending the turn now would leave undone."""
        view, left = self.view, []
        if units := [unit for unit in active_units(view) if not unit.tag(ORDER)]:
            names = ", ".join(view.name(unit) for unit in units[:6])
            left.append(
                f"{count(len(units), 'unit')} can still move or act: "
                f"{names}{', ...' if units[6:] else '.'}"
            )
        if view.builds():
            left.append(f"You can still build with your {view.gold(view.seat)} gold.")
        return left

    @property
    def overlay(self) -> Overlay:
        """The cursor and highlights to draw on the board."""
        view, unit = self.view, self.unit
        active = active_units(view)
        spent = {each.at for each in view.own_units if each not in active}
        dangers = self._shown_dangers()
        hurt = {at: danger for at, danger in dangers.items() if danger.attacks}
        if self.menu:
            last = next(reversed(self.menu.choice.actions), Action(""))
            aimed = {last.target} if last.source and last.target else set()
            stand = {last.source} if last.source else set()
            reach, cursor = [], None if last.source else self.cursor
        else:
            aimed = {option.target.at for option in self._options if option.target}
            stand = {unit.at} if unit else set()
            reach, cursor = view.destinations(unit) if unit else [], self.cursor
        enemies = {each.at for each in view.enemy_units}
        return Overlay(
            cursor=cursor, chosen=stand, reach=reach, targets=aimed & enemies,
            helped=aimed - enemies - stand, spent=spent,
            threatened=self._threatened(dangers), dangers=hurt,
            hazardous=view.route_hazards(unit) if unit and reach else (),
        )  # fmt: skip

    @property
    def hint(self) -> str:
        """The lines under the board: any danger where it points, and what can be done next."""
        return f"{self._warning()} {self._advice()}".strip()

    def _shown_dangers(self) -> dict[Point, Danger]:
        """For the menu's choice, for the unit in hand on each tile, or else for every own unit."""
        view, unit, enemy = self.view, self.unit, self._inspected
        if not (self.shows_danger or enemy):
            return {}
        if not unit:
            by = [enemy.ref] if enemy else []
            return self._kept(
                enemy, lambda: {u.at: danger_after(view, u, by=by) for u in view.own_units}
            )
        if not self.menu:
            return self._kept(unit, partial(dangers_in_reach, view, unit))
        actions = self.menu.choice.actions
        if not actions or actions[0].kind == "cancel":
            return {}
        stand = actions[-1].source or unit.at
        return self._kept(actions, lambda: {stand: danger_after(view, unit, actions)})

    def _kept(
        self, key: object, work_out: Callable[[], dict[Point, Danger]]
    ) -> dict[Point, Danger]:
        if key not in self._dangers:
            self._dangers[key] = work_out()
        return self._dangers[key]

    def _threatened(self, dangers: dict[Point, Danger]) -> set[Point]:
        """All that an inspected enemy could hit, or the shown tiles that only a trick reaches."""
        if self._inspected:
            return set(self.view.threats().get(self._inspected, ()))
        unhurt = {at for at, danger in dangers.items() if not danger.attacks}
        return unhurt and unhurt.intersection(indirect_threats(self.view))

    def _warning(self) -> str:
        dangers, view = self._shown_dangers(), self.view
        at = next(iter(dangers), None) if self.menu and self.unit else self.cursor
        if at not in dangers or not (unit := self.unit or view.unit_at(at)):
            return ""
        if at in self._threatened(dangers) and not dangers[at].attacks:
            return f"Only a hasted or cured enemy could hit {view.name(unit)} there."
        place = "After that" if self.menu else "There"
        return f"{place} {view.name(unit)} risks {dangers[at].in_words(view)}."

    def _advice(self) -> str:
        view, unit = self.view, self.unit
        there, enter = view.unit_at(self.cursor), "Enter or a click"
        if self.menu:
            return "Up and down choose, Enter confirms, Esc goes back."
        if unit:
            aimed = best_first(unit, [each for each in self._options if each.target == there])
            if there and aimed and aimed[0].forecast:
                return f"{'. '.join(forecast_lines(aimed[0].forecast))}. {enter} to attack."
            if hazards := view.route_hazards(unit).get(self.cursor):
                return f"{hazard_line(unit, hazards)} {enter} goes anyway."
            if there == unit and "seize" in view.masks(unit):
                return "Enter again to seize this structure. Or pick a + tile to move to."
            if self.shows_danger and not there and self.cursor in view.destinations(unit):
                return f"{enter} moves it."
            if self.shows_danger and there == unit:  # its warning needs the room
                return "Pick a + tile, an x enemy or the unit itself."
            return (
                "Pick a + tile to move to, an x enemy to attack, or the unit itself to act where "
                "it stands. Esc puts it down."
            )
        if there in active_units(view):
            return f"{enter} picks this unit up and shows where it can go. w makes it wait."
        if there and view.is_enemy(there.owner):
            return f"{enter} shows the tiles that this enemy could hit next turn."
        if self._is_build_site(self.cursor) and view.builds():
            return f"{enter} opens the list of units that you can buy here."
        if self._tab_stops():
            return "Tab goes to the next unit or Building that you can use. e ends the turn."
        return "Nothing more to do. Press e to end the turn."

    def _tab_stops(self) -> list[Point]:
        sites = sorted({at for tiles in self.view.builds().values() for at in tiles})
        return [*(unit.at for unit in active_units(self.view)), *sites]

    def _is_build_site(self, at: Point) -> bool:
        view = self.view
        own = (each for each in view.structures if each.owner == view.seat)
        return not view.unit_at(at) and any((s.at, s.kind) == (at, BUILDING) for s in own)

    def _select(self, unit: Unit | None) -> None:
        self.unit, self.menu, self._inspected, self.notice = unit, None, None, ""
        self._options = self.view.options(unit) if unit else []
        self._dangers.clear()

    def _pick(self, unit: Unit) -> None:
        """Respond to a unit being chosen: select an own one, or show an enemy's threat."""
        view = self.view
        if view.is_enemy(unit.owner):
            self._inspected = None if self._inspected == unit else unit
        elif unit.phase is not READY and "face" in view.masks(unit):
            self._select(unit)
            self.menu = facing_menu(unit, self._rulebook)
        elif not view.masks(unit) and (refusal := view.check(Action("wait", unit.at))):
            self.notice = _explain(refusal)
        else:
            self._select(unit)
            self.cursor = unit.at
            if not view.destinations(unit):
                self.menu = action_menu(view, unit, self._options, self._rulebook)

    def _choose(self, menu: OrderMenu) -> None:
        if menu.choice.picks and (unit := self.view.unit_at(menu.choice.picks)):
            self._pick(unit)
        else:
            self._play(*menu.choice.actions)

    def _play(self, *actions: Action) -> None:
        """Play actions in order, and update the selection and the notice.

        If a move turns up an enemy, the rest are dropped, so that the person can think again.
        """
        actor = self.view.unit_at(actions[0].source) if actions[0].source else None
        surprise = None
        for action in actions:
            try:
                events = self._seat.act(action)
            except IllegalActionError as error:
                self.notice = _explain(error.refusal)
                return
            surprise = next((e for e in events if isinstance(e, Ambushed | Halted | Sighted)), None)
            fallen = any(isinstance(e, Died) and actor and e.unit == actor.ref for e in events)
            if surprise or fallen:
                break
        self._select(None)
        view = self.view
        if unit := next((u for u in view.own_units if actor and u.ref == actor.ref), None):
            self.cursor = unit.at
            finishing = action.kind != "wait" and action.kind not in view.rules.own_tools
            if unit in active_units(view) or (finishing and "face" in view.masks(unit)):
                self._pick(unit)
        if isinstance(surprise, Ambushed):
            self.notice = f"Ambush! A hidden {view.rules.units[surprise.by.kind].name} stopped it."
        elif isinstance(surprise, Halted):
            self.notice = "Something that you had not seen stopped it short."
        elif surprise:
            self.notice = f"{capital(Scene.of(view).full_title(surprise.unit))} sighted."
        elif action.kind == "create_unit":
            self.notice = "Bought. It can move from your next turn."
        if action is not actions[-1] and fallen:
            self.notice = "Your unit died on the way."
        elif action is not actions[-1]:
            self.notice += " Your unit has yet to act."
