"""Turning a person's keys and clicks into actions. It knows a Seat, and nothing of widgets."""

from collections.abc import Callable
from functools import partial

from llm_arena.game.seat import Seat
from llm_arena.game.turns.calls import active_units
from llm_arena.support.text import capital, count, spaced
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.screens.cards import forecast_lines, hazard_line
from llm_arena.ui.screens.menus import (
    OrderMenu,
    action_menu,
    aims,
    best_first,
    build_menu,
    finishing_menu,
    finishing_tools,
    funds,
    target_menu,
    tile_menu,
    type_menu,
    type_tools_at,
)
from llm_arena.ui.screens.rulebook import Rulebook
from llm_arena.ui.screens.tiles import Overlay
from llm_arena.ui.terminal.danger import Danger, danger_after, dangers_in_reach, indirect_threats
from tactics_engine import Action, IllegalActionError, View
from tactics_engine.actions import END_TURN, RESIGN
from tactics_engine.board import BUILDING
from tactics_engine.events import Ambushed, Died, Halted, Sighted
from tactics_engine.grid import Point, distance
from tactics_engine.lookahead import Option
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
        self._tool: str | None = None  # one of a variant's, while its aim is being picked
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
        """Close the menu, or else give up aiming a tool, or else deselect the unit."""
        if self._tool:
            self.menu, self._tool, self.notice = None, self._tool if self.menu else None, ""
        elif self.menu and self.unit and not self.unit.trip and self.unit.phase is READY:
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
        tools = [*self._aims("target").get(at, ()), *self._aims("x").get(at, ())]
        if unit and tools and (self._tool or not there):
            self.menu = tile_menu(view, unit, at, tools, self._rulebook)
        elif unit and self._tool:
            self._play(Action(self._tool, unit.at, at))  # to be told why not
        elif unit and there == unit:
            self.menu = action_menu(view, unit, self._options, self._rulebook)
        elif unit and there and (tools or any(each.target == there for each in self._options)):
            self.menu = target_menu(view, unit, there, self._options, self._rulebook)
        elif not unit and not (there and view.masks(there)) and type_tools_at(view, at):
            self.menu = type_menu(view, at, self._rulebook)
        elif unit and there and view.is_enemy(there.owner):
            self.notice = "This unit cannot hit that enemy in this turn."
        elif there:
            self._pick(there)
        elif self._is_build_site(at) and not (unit and at in view.destinations(unit)):
            self._select(None)
            self.menu = build_menu(view, at, self._rulebook)
        elif unit and unit.trip:
            self._select(None)
        elif unit:  # which is refused with its cause, unless it is a move
            tools = [name for name in ("move", *view.rules.tools_with("x")) if self.offers(name)]
            self._play(Action(next(iter(tools), "move"), unit.at, at))
        else:
            self.notice = "Nothing of yours to use there. Tab goes to the next thing that is."

    def click(self, at: Point) -> None:
        """Act on a clicked tile. An open menu closes, and the selected unit stays selected."""
        if self.unit and self.unit.phase is not READY and finishing_tools(self.view, self.unit):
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

    def choose_type(self) -> None:
        """Open the menu of a variant's tools that take a type of unit."""
        self._select(None)
        self.cursor = next(iter(self._type_stop()), self.cursor)
        self.menu = type_menu(self.view, self.cursor, self._rulebook)
        if not self.menu:
            tools = map(spaced, self.view.rules.tools_with("unit_type"))
            self.notice = f"There is nothing to {' or '.join(tools)} now."

    def offers(self, tool: str) -> bool:
        """Whether the rules have a tool for units."""
        rules = self.view.rules
        return tool not in rules.replaced and tool not in rules.tools_with("unit_type")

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
        standing = view.rules.idle_kinds  # a tag with a shortcut's name is an order to repeat it
        if units := [u for u in active_units(view) if standing.isdisjoint(dict(u.tags).values())]:
            names = ", ".join(view.name(unit) for unit in units[:6])
            can = "move or act" if self.offers("move") else "be given an order"
            names += ", ..." if units[6:] else "."
            left.append(f"{count(len(units), 'unit')} can still {can}: {names}")
        tools = ["build"] * bool(view.builds()) + [tool for tool, _ in view.type_actions()]
        means = f" with your {funds(view)}" if view.gold(view.seat) else ""
        left += [f"You can still {spaced(tool)}{means}." for tool in dict.fromkeys(tools)]
        return left

    @property
    def overlay(self) -> Overlay:
        """The cursor and highlights to draw on the board."""
        view, unit = self.view, self.unit
        active = active_units(view)
        # Units wait while the rules ask only for types of unit, and have not had their turn.
        is_asked = bool(active) or any(each.phase is not READY for each in view.own_units)
        is_asked |= self.offers("move")
        spent = {each.at for each in view.own_units if is_asked and each not in active}
        dangers = self._shown_dangers()
        hurt = {at: danger for at, danger in dangers.items() if danger.attacks}
        if self.menu:
            last = next(reversed(self.menu.choice.actions), Action(""))
            aimed = {last.target} if last.source and last.target else set()
            if owner := view.rules.tool_owners.get(last.kind):
                aimed |= set(
                    view.position.board.grid.points_in(owner.affected(view.position, last))
                )
            stand = {last.source} if last.source else set()
            reach, cursor = [], None if last.source else self.cursor
        else:
            aimed = {option.target.at for option in self._options if option.target}
            stand = {unit.at} if unit else set()
            aimed = {*(() if self._tool else aimed), *self._aims("target")}
            moves = view.destinations(unit) if unit and not self._tool else []
            reach = [*moves, *self._aims("x")] if unit else self._sites()
            cursor = self.cursor
        if (shown := unit or view.unit_at(self.cursor)) and (group := view.position.group(shown))[
            1:
        ]:
            stand |= {each.at for each in group}
        enemies = {each.at for each in view.enemy_units}
        return Overlay(
            cursor=cursor, chosen=stand, reach=reach, targets=aimed & enemies,
            helped=aimed - enemies - stand, spent=spent,
            threatened=self._threatened(dangers), dangers=hurt,
            hazardous=view.route_hazards(unit) if unit and reach and not self._tool else (),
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
        if self._tool:
            return f"{capital(spaced(self._tool))}: pick a marked tile. Esc goes back."
        if unit:
            aimed = best_first(unit, [each for each in self._options if each.target == there])
            if there and aimed and aimed[0].forecast:
                return f"{'. '.join(forecast_lines(aimed[0].forecast))}. {enter} to attack."
            if hazards := view.route_hazards(unit).get(self.cursor):
                return f"{hazard_line(unit, hazards)} {enter} goes anyway."
            if notes := self._move_notes(unit):
                return f"{'. '.join(notes)}. {enter} moves it."
            if tools := self._aims("target").get(self.cursor):
                return f"{enter} to {' or '.join(map(spaced, tools))} it."
            if not self.offers("move"):
                return f"Pick {self._own_aims(unit)}. Esc puts it down."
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
            waiting = " w makes it wait." * self.offers("wait")
            return f"{enter} picks this unit up and shows where it can go.{waiting}"
        if tools := type_tools_at(view, self.cursor):
            where = " here, or on another + tile" * (self.cursor in self._sites())
            return f"{enter} lists what you can {' or '.join(map(spaced, tools))}{where}."
        if there and view.is_enemy(there.owner) and self.offers("threats"):
            return f"{enter} shows the tiles that this enemy could hit next turn."
        if self._is_build_site(self.cursor) and view.builds():
            return f"{enter} opens the list of units that you can buy here."
        if self._tab_stops():
            place = "Building" if self.offers("create_unit") else "tile"
            return f"Tab goes to the next unit or {place} that you can use. e ends the turn."
        return "Nothing more to do. Press e to end the turn."

    def _move_notes(self, unit: Unit) -> list[str]:
        """What a variant says of a move to the cursor."""
        view, move = self.view, Action("move", unit.at, self.cursor)
        readers = view.rules.route_readers
        asked = readers if readers and not view.check(move) else ()
        return [
            note for each in asked for note in each.action_notes(view.position, view.seat, move)
        ]

    def _tab_stops(self) -> list[Point]:
        sites = sorted({at for tiles in self.view.builds().values() for at in tiles})
        firsts = (self.view.position.group(unit)[0].at for unit in active_units(self.view))
        return [*dict.fromkeys([*firsts, *sites, *self._type_stop()])]

    def _aims(self, field: str) -> dict[Point, list[str]]:
        """Where the unit in hand can aim a variant's tools that have a field, `x` or `target`.

        Where units also move, a tool's tiles are shown only once that tool has been chosen.
        """
        if not self.unit or (field == "x" and self.offers("move") and not self._tool):
            return {}
        found = aims(self.view, self.unit, field)
        tool = self._tool
        return {at: [tool] for at, tools in found.items() if tool in tools} if tool else found

    def _sites(self) -> list[Point]:
        """The tiles on which a variant's tool can put a type of unit."""
        tools, usable = self.view.rules.own_tools, self.view.type_actions().items()
        return sorted({at for (tool, _), sites in usable if tools[tool].is_aimed for at in sites})

    def _type_stop(self) -> list[Point]:
        """The tile nearest to the cursor on which the menu of types opens, if there is one."""
        if type_tools_at(self.view, self.cursor):
            return [self.cursor]
        return sorted(self._sites(), key=partial(distance, self.cursor))[:1]

    def _own_aims(self, unit: Unit) -> str:
        """What can be picked for each of a variant's tools."""
        view, picks = self.view, dict[str, list[str]]()
        for name in view.masks(unit):
            if tool := view.rules.own_tools.get(name):
                aim = "an x target" if "target" in tool.fields else "a + tile"
                picks.setdefault(aim if tool.is_aimed else "the unit itself", []).append(name)
        parts = [f"{aim} to {' or '.join(map(spaced, names))}" for aim, names in picks.items()]
        return ", ".join(parts) or "the unit itself"

    def _is_build_site(self, at: Point) -> bool:
        view = self.view
        own = (each for each in view.structures if each.owner == view.seat)
        is_free = self.offers("create_unit") and not view.unit_at(at)
        return is_free and any((s.at, s.kind) == (at, BUILDING) for s in own)

    def _select(self, unit: Unit | None) -> None:
        self.unit, self.menu, self._inspected, self.notice = unit, None, None, ""
        self._options = self.view.options(unit) if unit else []
        self._tool = None
        self._dangers.clear()

    def _pick(self, unit: Unit) -> None:
        """Respond to a unit being chosen: select an own one, or show an enemy's threat."""
        view = self.view
        if view.is_enemy(unit.owner):
            is_new = self._inspected != unit and self.offers("threats")
            self._inspected = unit if is_new else None
        elif unit.phase is not READY and finishing_tools(view, unit):
            self._select(unit)
            self.menu = finishing_menu(view, unit, self._rulebook)
        elif not view.masks(unit) and (refusal := view.check(self._plainest_order(unit))):
            self.notice = _explain(refusal)
        else:
            self._select(unit)
            self.cursor = unit.at
            if not (view.destinations(unit) or self._aims("x")):
                self.menu = action_menu(view, unit, self._options, self._rulebook)

    def _plainest_order(self, unit: Unit) -> Action:
        """One that names only the unit, so that its refusal says why the unit can do nothing."""
        own = (name for name, tool in self.view.rules.own_tools.items() if tool.fields == ("unit",))
        return Action("wait" if self.offers("wait") else next(own, "wait"), unit.at)

    def _choose(self, menu: OrderMenu) -> None:
        if menu.choice.picks and (unit := self.view.unit_at(menu.choice.picks)):
            self._pick(unit)
        elif menu.choice.actions:
            self._play(*menu.choice.actions)
            if not self.menu and menu.choice.actions[0][1:3] == (None, None):  # to choose again
                self.menu = type_menu(self.view, self.cursor, self._rulebook)
                if self.menu and self.menu.choices[menu.index :]:
                    self.menu.index = menu.index
        else:
            self.menu, self._tool = None, menu.choice.aims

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
            tool = view.rules.own_tools.get(action.kind)
            finishing = tool.is_aimed if tool else action.kind != "wait"
            if unit in active_units(view) or (finishing and finishing_tools(view, unit)):
                self._pick(unit)
        elif action.kind in view.rules.tools_with("unit_type"):
            self.cursor = next(iter(self._type_stop()), self.cursor)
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
