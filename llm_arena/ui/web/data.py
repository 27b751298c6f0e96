"""A reviewed game as the JSON that the replay page reads.

What each viewer sees is a series of frames, each stored as its changes from the one before. A frame
maps keys to things to draw: `u...` for a unit, `s...` for a structure, `t...` for what else a
variant has on a tile, `sight` for the fog, `gold`, `note`, `notes` and `material`. The page only
copies these, so it needs to know no rule.
"""

from collections.abc import Callable
from typing import Any

from llm_arena.game.outcome import material
from llm_arena.results.analysis import commentary
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.support.text import capital, plain
from llm_arena.ui.replay import captions
from llm_arena.ui.replay.moments import Exchange, Review, Talk
from llm_arena.ui.replay.naming import Namer, verdict_as_known
from llm_arena.ui.replay.scene import SPECTATOR, TERRAIN_NAMES, Scene
from llm_arena.ui.replay.story import focus, tell
from llm_arena.ui.replay.timeline import Stop, Timeline, Turn
from llm_arena.ui.replay.variations import TITLES, Variation, variations
from llm_arena.ui.web.key import board_key
from tactics_engine.board import HEIGHTS
from tactics_engine.grid import tiles_in
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.ruleset import StructureType
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit, UnitType

Frame = dict[str, Any]


def page_data(review: Review) -> dict[str, Any]:
    """All that the page shows of a game. Each text is stored once, and referred to by number."""
    start, timeline, teams = review.start, Timeline(review), captions.teams(review)
    tables = _Tables(review, timeline)
    kinds: list[UnitType | StructureType] = [
        *start.rules.units.values(),
        *start.rules.structure_types,
    ]
    return {
        "players": [
            {"name": name, "detail": detail, "team": teams.get(seat)}
            for seat, name, detail in zip(start.seats, review.names, review.details, strict=True)
        ],
        "terrain": start.board.rows(),
        "heights": start.board.height_rows() if HEIGHTS in start.rules.features else None,
        "terrainNames": TERRAIN_NAMES,
        "kinds": {kind.code: {"name": kind.name, "health": kind.health} for kind in kinds},
        "maxTurns": start.max_turns,
        "fog": start.fog,
        "currency": start.rules.currency,
        "hasIncome": start.rules.has_income,
        "headline": review.headline,
        "scores": captions.scores(review),
        "unjudged": captions.why_unjudged(review),
        "command": captions.continuation(review),
        "steps": [tables.step(stop) for stop in timeline.stops],
        "views": [tables.frames(viewer) for viewer in tables.viewers],
        "turns": [tables.turn(turn) for turn in timeline.turns],
        "costliest": [[*map(timeline.turns.index, timeline.costliest(n))] for n in start.seats],
        "mostAtFault": timeline.most_at_fault,
        "story": tables.text(tables.namer.story()),
        "key": board_key(review, tables.builder.marks),
        "exchanges": tables.exchanges,
        "talks": tables.talks,
        "texts": [plain(text, keep="\n\t") for text in tables.texts],
    }


class _Tables:
    """Makes the page's rows, and collects the texts, talks and requests that they refer to."""

    def __init__(self, review: Review, timeline: Timeline) -> None:
        self.texts: dict[str, int] = {"": 0}  # number 0 is false in JavaScript, like its text
        self.talks: list[dict[str, Any]] = []
        self.exchanges: list[dict[str, Any]] = []
        self.viewers = [SPECTATOR, *review.start.seats]
        self.namer, self.builder = Namer(review), _FrameBuilder(self.text)
        self._review, self._timeline = review, timeline
        self._talk: Talk | None = None
        self._exchange: Exchange | None = None

    def text(self, text: str) -> int:
        """The number of a text, which is added if it is new."""
        return self.texts.setdefault(text, len(self.texts))

    def step(self, stop: Stop) -> list[Any]:
        """A row of the page's `steps`."""
        moment = stop.moment
        call, exchange = moment.call, moment.exchange
        if exchange and exchange is not self._exchange:
            self._add_exchange(exchange, moment.seat)
        return [
            stop.number,
            int(stop.can_continue),
            self.text(moment.label),
            self._aliases([moment.label], moment.seat),
            self.text(moment.verdict),
            int(moment.is_fault),
            self.text(call.written if call else ""),
            self.text(moment.result),
            len(self.exchanges) - 1 if exchange else None,
            [self.text(str(each)) for each in moment.spent],
            [[self._in_full(each.what, moment.seat), each.tiles] for each in stop.habits],
        ]

    def frames(self, viewer: int) -> list[list[Any]]:
        """One viewer's row for each stop: the frame's changes, the story, and its tiles."""
        earlier = Frame()
        rows: list[list[Any]] = []
        for moment in (stop.moment for stop in self._timeline.stops):
            if rows and moment.step is None:
                rows.append([{}, 0, None, None])
                continue
            scene = Scene.seen_by(viewer, moment.state)
            frame = self.builder.frame(scene)
            story = self.text(" ".join(moment.story(scene)))
            rows.append([_changes(earlier, frame), story, *focus(moment.events(viewer), scene)])
            earlier = frame
        return rows

    def turn(self, turn: Turn) -> dict[str, Any]:
        others = variations(self._review, self._timeline, turn)
        return {
            "seat": turn.seat,
            "number": turn.number + 1,
            "first": turn.stops[0],
            "last": turn.stops[-1],
            "review": turn.judgement and self._judgement(turn.judgement),
            "variations": [self._variation(each) for each in others],
        }

    def _judgement(self, turn: Judgement) -> dict[str, Any]:
        explain = self.namer.explanation
        return {
            **turn.model_dump(include={"before", "after", "loss"}),
            "true_chance": turn.shown_chance(turn.seat),
            "verdict": turn.verdict,
            "verdictAsKnown": verdict_as_known(turn),
            "label": turn.label,
            "change": self.text(capital(commentary.change(turn))),
            "why": [self.text(explain(turn, each, hindsight=True)) for each in self.viewers],
            "whyAsKnown": self.text(explain(turn, turn.seat, hindsight=False)),
        }

    def _variation(self, variation: Variation) -> dict[str, Any]:
        """Each call has a row like a viewer's, and then its label and that label's aliases."""
        viewer, rows = variation.viewer, []
        origin = self._timeline.stops[variation.origin].moment.state
        earlier = self.builder.frame(Scene.seen_by(viewer, origin))
        for label, scene, events in variation.calls:
            frame = self.builder.frame(scene) | {"sight": earlier["sight"]}  # it has seen no more
            story = self.text(" ".join(tell(events, scene, scene.full_title)))
            aliases = self.text(self.namer.aliases([label], variation.seat, viewer))
            changes, earlier = _changes(earlier, frame), frame
            rows.append([changes, story, *focus(events, scene), self.text(label), aliases])
        return {
            "kind": variation.kind,
            "title": TITLES[variation.kind],
            "seat": variation.seat,
            "view": viewer,
            "origin": variation.origin,
            "about": self.text(variation.about),
            "rows": rows,
        }

    def _aliases(self, texts: list[str], seat: int) -> list[int]:
        return [self.text(self.namer.aliases(texts, seat, each)) for each in self.viewers]

    def _in_full(self, text: str, seat: int) -> list[int]:
        return [self.text(self.namer.in_full(text, seat, each)) for each in self.viewers]

    def _add_exchange(self, exchange: Exchange, seat: int) -> None:
        talk, reply, self._exchange = exchange.talk, exchange.reply, exchange
        if talk is not self._talk:
            self._talk = talk
            messages = [[role, self.text(text)] for role, text in talk.messages]
            self.talks.append({"messages": messages, "notes": self.text(talk.notes)})
        self.exchanges.append(
            {
                "talk": len(self.talks) - 1,
                "length": exchange.length,
                "question": self.text(exchange.question or ""),
                "thinking": self.text(reply.thinking),
                "said": self.text(reply.text),
                "usage": self.text(exchange.usage),
                "aliases": self._aliases([reply.thinking, reply.text, talk.notes], seat),
            }
        )


def _changes(earlier: Frame, frame: Frame) -> Frame:
    """A key that has left the frame changes to None."""
    changes = {key: value for key, value in frame.items() if earlier.get(key) != value}
    return changes | dict.fromkeys(sorted(earlier.keys() - frame.keys()))


class _FrameBuilder:
    """Turns scenes into frames. It caches each part, since little changes in one step."""

    def __init__(self, text_number: Callable[[str], int]) -> None:
        self._text_number = text_number
        self.marks: dict[str, str] = {}  # every mark that was drawn, with its meaning
        self._units: dict[tuple[int, Unit, bool, object], tuple[str, list[Any]]] = {}
        self._structures: dict[tuple[object, ...], Frame] = {}
        self._material: dict[frozenset[object], list[int]] = {}
        self._sights: dict[tuple[int, int], int] = {}

    def frame(self, scene: Scene) -> Frame:
        state = scene.state
        frame: Frame = dict(self._unit(scene, unit) for unit in state.units.values())
        held = (
            state.board.structures,
            *state.holdings,
            *state.structure_hp.items(),
            *dormant(state).values(),
        )
        if held not in self._structures:
            self._structures[held] = _structures(scene)
        health = frozenset(
            (*unit[:3], unit.hp, state.rules.stats(unit).cost) for unit in state.units.values()
        )
        if health not in self._material:
            self._material[health] = [round(material(state, seat)) for seat in state.seats]
        gold = [scene.gold(seat) for seat in state.seats]
        figures = {"sight": self._sight(scene), "gold": gold, "material": self._material[health]}
        if any(notes := [scene.seat_notes(seat) for seat in state.seats]):
            frame["notes"] = [*map(self._text_number, notes)]
        if note := scene.notes:
            frame["note"] = self._text_number(note)
        for at, markers in scene.markers.items():
            for each in markers:
                words = self._text_number(capital(each.words))
                key = f"t{state.board.grid.tiles[at]}{each.kind}{each.owner}"
                frame[key] = [*at, each.owner, each.kind, each.label, words]
        return frame | self._structures[held] | figures

    def _unit(self, scene: Scene, unit: Unit) -> tuple[str, list[Any]]:
        state = scene.state
        notes = tuple(n for each in state.rules.mechanics for n in each.unit_notes(state, unit))
        key = scene.viewer, unit, unit.owner == state.mover, notes
        if key not in self._units:
            code, conditions = scene.code(unit), ", ".join(scene.conditions(unit))
            title = self._text_number(capital(scene.full_title(unit)))
            look = [*unit.at, unit.owner, unit.kind, code, unit.hp, int(scene.is_spent(unit))]
            self.marks |= scene.explained_marks(unit)
            marks = [title, self._text_number(conditions), scene.marks(unit)]
            self._units[key] = (
                f"u{unit.owner}{code}",
                [*look, *marks, state.rules.stats(unit).health],
            )
        return self._units[key]

    def _sight(self, scene: Scene) -> int:
        """The fog as a numbered text, a digit a tile: 0 in sight, 1 seen before, 2 unexplored."""
        board = scene.state.board
        key = visible, explored = scene.visible, sum(board.masks.values())
        if key not in self._sights:
            tiles = board.grid.tiles.values()
            digits = (2 - (visible >> tile & 1) - (explored >> tile & 1) for tile in tiles)
            self._sights[key] = self._text_number("".join(map(str, digits)))
        return self._sights[key]


def _structures(scene: Scene) -> Frame:
    state, board = scene.state, scene.state.board
    levels = {board.grid.tiles[at]: [site.level] for at, site in dormant(state).items()}
    return {
        f"s{tile}": [
            *board.grid.points[tile], state.owner(tile), board.terrain(tile),
            structure_hp(state, tile), *levels.get(tile, ()),
        ]
        for tile in tiles_in(board.structures)
    }  # fmt: skip
