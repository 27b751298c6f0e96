"""The screen on which a person plays. It draws a Session and passes keys and clicks to it."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from llm_arena.game.seat import SeenStep
from llm_arena.records.header import Header
from llm_arena.support.text import capital
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.story import focus, tell
from llm_arena.ui.screens import panels
from llm_arena.ui.screens.board import BoardWidget
from llm_arena.ui.screens.cards import tile_card
from llm_arena.ui.screens.dialogs import Question, Reader
from llm_arena.ui.screens.guide import game_keys, help_pages
from llm_arena.ui.screens.menus import OrderMenu
from llm_arena.ui.screens.orders import Orders
from llm_arena.ui.screens.rulebook import Rulebook
from llm_arena.ui.screens.session import Session, Viewer
from llm_arena.ui.screens.tiles import Overlay
from tactics_engine.grid import Point
from tactics_engine.view import view_of

_RECENT_GLIMPSES = 40
# The tool without which a key has no use.
_NEEDS = {"wait": "wait", "build": "create_unit", "undo": "cancel", "toggle_danger": "threats"}


class GameScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(0, -1)", show=False),
        Binding("down", "step(0, 1)", show=False),
        Binding("left", "step(-1, 0)", show=False),
        Binding("right", "step(1, 0)", show=False),
        Binding("enter,space", "order('confirm')", show=False),
        Binding("escape,backspace", "order('back')", show=False),
        Binding("w", "order('wait')", show=False),
        Binding("e", "end_turn", "End turn"),
        Binding("tab", "order('next_stop')", "Next"),
        Binding("b", "order('build')", "Build"),
        Binding("a", "order('choose_type')", "Army"),
        Binding("u", "order('undo')", "Undo"),
        Binding("d", "order('toggle_danger')", "Danger"),
        Binding("l", "log", "Log"),
        Binding("question_mark,h,f1", "help", "Help"),
        Binding("q", "leave", "Quit"),
    ]

    def __init__(self, session: Session, header: Header) -> None:
        super().__init__()
        self._session, self._adjudication = session, header.adjudication
        opening = header.opening()
        self._rules = opening.rules
        self._rulebooks = {
            seat: Rulebook(view_of(opening, seat), header.adjudication) for seat in opening.seats
        }
        self._names = header.shown_names
        self.ending: Callable[[], None] | None = None  # shows the result, once there is one
        self._listed: OrderMenu | None = None
        self._logged: list[SeenStep] = []
        self._followed: Point | None = None  # not the mouse, or the board would run from it

    def compose(self) -> ComposeResult:
        with Horizontal(id="status"):
            yield Static(id="standing")
            yield Static(id="cost")
        with Horizontal(id="middle"):
            yield BoardWidget()
            with Vertical(id="side"):
                menu = OptionList(id="menu", markup=False)
                menu.can_focus = False
                yield menu
                yield Static(id="note")
                yield Static(id="card")
                with VerticalScroll(id="history", can_focus=False):
                    yield Static(id="log")
        yield Static(id="hint")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.query_one("#history").border_title = "Log"
        self.query_one("#history").anchor()
        self.draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if parameters == ("choose_type",):
            return bool(self._rules.tools_with("unit_type"))
        return action != "order" or _NEEDS.get(str(parameters[0])) not in self._rules.replaced

    def draw(self, *, follow: bool = True) -> None:
        viewer, orders = self._session.viewer, self._session.orders
        self._draw_menu(orders.menu if orders else None)
        self._draw_log(viewer)
        self.draw_clock()
        if viewer is None:
            self.query_one(BoardWidget).show(None, Overlay())
            self._write(standing="", note="", card="")
            return
        scene = Scene.of(viewer.view)
        self.query_one("#note").display = bool(note := scene.notes) and not (orders and orders.menu)
        if orders:
            overlay = orders.overlay
            looked_at = next(iter(overlay.targets), orders.cursor) if orders.menu else orders.cursor
        elif viewer.is_behind:
            ends = [at for at in focus(viewer.seen[-1].events, scene) if at] if viewer.seen else []
            overlay, looked_at = Overlay(chosen=ends), ends[-1] if ends else viewer.orders.cursor
        else:
            overlay, looked_at = Overlay(cursor=viewer.orders.cursor), viewer.orders.cursor
        if follow:
            self._followed = looked_at
        self.query_one(BoardWidget).show(scene, overlay, self._followed)
        about = orders.menu.choice.about if orders and orders.menu else ""
        self._write(
            standing=panels.standing(viewer.view, self._names, self._adjudication),
            note=Text(note, "bold"),
            card=about or tile_card(scene, looked_at, self._rulebooks[viewer.view.seat]),
        )

    def draw_clock(self) -> None:
        """The parts that change while nothing happens on the board."""
        session = self._session
        if orders := session.orders:
            notice = f"{orders.notice} " if orders.notice else ""
            notes = Scene.of(orders.view).seat_notes(orders.view.seat)
            hint = Text.assemble(
                (notice, "bold yellow"), notes and (f"{notes} ", "bold"), orders.hint
            )
        else:
            hint = Text(self._news(session.viewer))
        cost = session.meter.cost
        self._write(hint=hint, cost=cost if "cost" in cost or not cost else f"Cost {cost}")

    def _news(self, viewer: Viewer | None) -> str:
        if self.ending:
            return "The game is over. q shows the result and what to do next."
        thinking = panels.thinking(self._session.meter)
        if viewer and viewer.is_behind and viewer.seen:
            events, view, phase = viewer.seen[-1]
            scene = Scene.of(view)
            latest = tell(events, scene, scene.full_title)[:1]
            latest = [f"{capital(phase)}:", *latest] if phase else latest
            return f"{' '.join(latest)}\n{thinking or 'Enter skips.'}"
        out = viewer and viewer.view.seat in viewer.view.position.eliminated
        waiting = thinking or "The others are moving."
        return f"You are out, and can watch to the end.\n{waiting}" if out else waiting

    def _write(self, **texts: str | Text) -> None:
        for name, text in texts.items():
            widget = self.query_one(f"#{name}", Static)
            shown = Text(text) if isinstance(text, str) else text
            if widget.content != shown:
                widget.update(shown)

    def _draw_menu(self, menu: OrderMenu | None) -> None:
        listing = self.query_one(OptionList)
        listing.display = menu is not None
        self.set_class(menu is not None, "choosing")
        if menu:
            labels = panels.menu_lines(menu)
            if menu is self._listed:
                for index, label in enumerate(labels):
                    listing.replace_option_prompt_at_index(index, label)
            else:
                listing.border_title = Text(menu.title)
                listing.set_options(labels)
            listing.highlighted = menu.index
        self._listed = menu

    def _draw_log(self, viewer: Viewer | None) -> None:
        recent = viewer.seen[-_RECENT_GLIMPSES:] if viewer else []
        if self._logged != recent:
            self._logged = recent
            self._write(log=panels.log(recent, self._names))

    def _give(self, order: Callable[[Orders], object], *, follow: bool = True) -> None:
        """While moves are being shown, any order skips to their end."""
        viewer = self._session.viewer
        if viewer and viewer.is_behind:
            viewer.catch_up()
        else:
            self._session.give(order)
        self.draw(follow=follow)

    def action_order(self, name: str) -> None:
        self._give(getattr(Orders, name))

    def action_step(self, right: int, down: int) -> None:
        if viewer := self._session.viewer:
            viewer.orders.step(right, down)
            self.draw()

    def action_end_turn(self) -> None:
        def answered(key: str | None) -> None:
            if key == "y":
                self._give(Orders.end_turn)

        if (orders := self._session.orders) and (unused := orders.unused()):
            answers = {"n": "Keep playing", "y": "End it anyway"}
            self.app.push_screen(Question("End the turn?", unused, answers), answered)
        else:
            answered("y")

    def action_leave(self) -> None:
        def answered(key: str | None) -> None:
            if key == "q":
                self.app.exit()
            elif key == "r":
                self._give(Orders.resign)

        if self.ending:
            self.ending()
            return
        resigning = {"r": "Resign"} if self._session.orders else {}
        answers = {"q": "Save and quit", **resigning, "n": "Keep playing"}
        saved = "Every move is saved. You will be given the command that continues the game."
        self.app.push_screen(Question("Leave the game?", [saved], answers), answered)

    def action_help(self) -> None:
        viewer = self._session.viewer
        rulebook = self._rulebooks[viewer.view.seat if viewer else 1]
        self.app.push_screen(Reader(help_pages(rulebook, game_keys(rulebook.rules))))

    def action_log(self) -> None:
        if viewer := self._session.viewer:
            pages = {"Log": panels.log(viewer.seen, self._names)}
            self.app.push_screen(Reader(pages, from_end=True))

    def on_board_widget_pointed(self, event: BoardWidget.Pointed) -> None:
        viewer = self._session.viewer
        if event.clicked:
            self._give(lambda orders: orders.click(event.at), follow=False)
        elif viewer and not viewer.orders.menu:
            viewer.orders.point(event.at)
            self.draw(follow=False)

    def on_click(self, event: events.Click) -> None:
        if event.button == 3 and not isinstance(event.widget, OptionList):
            self._give(Orders.back, follow=False)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        index = event.style.meta.get("option")
        if self._listed and index is not None and index != self._listed.index:
            self._listed.index = min(index, len(self._listed.choices) - 1)
            self.draw(follow=False)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self._listed:
            self._listed.index = event.option_index
            self._give(Orders.confirm, follow=False)
