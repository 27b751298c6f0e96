"""A reviewed game as the JSON that the replay page reads.

What each viewer sees is a series of frames, each stored as its changes from the one before. A frame
maps keys to things to draw: `u...` for a unit, `s...` for a structure, `sight` for the fog and
`gold`. The page only copies these, so it needs to know no rule.
"""

from collections.abc import Callable
from typing import Any

from llm_arena.game.outcome import material
from llm_arena.results.analysis import commentary
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.story import story as story_of
from llm_arena.support.text import capital, plain
from llm_arena.ui.replay.moments import Exchange, Moment, Review, Talk
from llm_arena.ui.replay.scene import SPECTATOR, TERRAIN_NAMES, Scene
from llm_arena.ui.replay.story import focus, tell
from tactics_engine.board import HEIGHTS
from tactics_engine.grid import tiles_in
from tactics_engine.mechanics.comeback import comeback_bonus
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.ruleset import StructureType
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit, UnitType

Frame = dict[str, Any]


def page_data(review: Review) -> dict[str, Any]:
    """All that the page shows of a game. Each text is stored once, and referred to by number."""
    start, tables = review.start, _Tables()
    kinds: list[UnitType | StructureType] = [*start.rules.unit_types, *start.rules.structure_types]
    viewers = [SPECTATOR, *start.seats]
    return {
        "players": [
            {"name": name, "detail": detail}
            for name, detail in zip(review.names, review.details, strict=True)
        ],
        "terrain": start.board.rows(),
        "heights": start.board.height_rows() if HEIGHTS in start.rules.features else None,
        "terrainNames": TERRAIN_NAMES,
        "kinds": {kind.code: {"name": kind.name, "health": kind.health} for kind in kinds},
        "maxTurns": start.max_turns,
        "steps": [tables.step(moment) for moment in review.moments],
        "views": [_frames(review, viewer, tables.text) for viewer in viewers],
        "material": _material(review),
        "reviews": [_review(review, *judged, tables) for judged in review.judged_steps().items()],
        "story": tables.text(story_of(review.judgements, review.names)),
        "exchanges": tables.exchanges,
        "talks": tables.talks,
        "texts": [plain(text, keep="\n\t") for text in tables.texts],
    }


def _material(review: Review) -> list[list[int]]:
    """The material chart's data: rows of a step and each seat's material, where that changes."""
    rows: list[list[int]] = []
    health = None
    for step, moment in enumerate(review.moments):
        state = moment.state
        if health != (health := {unit[:3]: unit.hp for unit in state.units.values()}):
            rows.append([step, *(round(material(state, seat)) for seat in state.seats)])
    return rows


def _review(review: Review, step: int, turn: Judgement, tables: "_Tables") -> dict[str, Any]:
    """A turn's judgement. Each call of its better turn has a row like a viewer's, and two more."""
    rows, builder = [], _FrameBuilder(tables.text)
    if turn.better:
        earlier = builder.frame(Scene.seen_by(turn.seat, review.moments[step - 1].state))
        played = zip(turn.better.calls, review.better_turn(step, turn), strict=True)
        for call, (scene, events) in played:
            frame = builder.frame(scene) | {"sight": earlier["sight"]}  # it has seen no more
            story = tables.text(" ".join(tell(events, scene, scene.full_title)))
            changes, earlier = _changes(earlier, frame), frame
            rows.append([changes, story, *focus(events, scene), tables.text(str(call)), call.name])
    return {
        "step": step,
        "turn": turn.turn + 1,
        **turn.model_dump(include={"seat", "before", "after"}),
        "true_chance": turn.shown_chance(turn.seat),
        "verdict": turn.verdict,
        "label": turn.label,
        "change": tables.text(commentary.change(turn)),
        "why": tables.text(commentary.explanation(turn)),
        "better": rows,
    }


class _Tables:
    """Collects the texts, conversations and requests that steps refer to by index."""

    def __init__(self) -> None:
        self.texts: dict[str, int] = {"": 0}  # number 0 is false in JavaScript, like its text
        self.talks: list[dict[str, Any]] = []
        self.exchanges: list[dict[str, Any]] = []
        self._talk: Talk | None = None
        self._exchange: Exchange | None = None

    def text(self, text: str) -> int:
        """The number of a text, which is added if it is new."""
        return self.texts.setdefault(text, len(self.texts))

    def step(self, moment: Moment) -> list[Any]:
        """A moment as a row of the page's `steps`."""
        call, exchange = moment.call, moment.exchange
        if exchange and exchange is not self._exchange:
            self._add_exchange(exchange, moment)
        return [
            moment.seat,
            moment.turn + 1,
            self.text(moment.label),
            self.text(moment.verdict),
            int(moment.is_fault),
            self.text(call.written if call else ""),
            self.text(moment.result),
            len(self.exchanges) - 1 if exchange else None,
        ]

    def _add_exchange(self, exchange: Exchange, moment: Moment) -> None:
        talk, self._exchange = exchange.talk, exchange
        if talk is not self._talk:
            self._talk = talk
            messages = [[role, self.text(text)] for role, text in talk.messages]
            self.talks.append({"messages": messages, "notes": self.text(talk.notes)})
        self.exchanges.append(
            {
                "talk": len(self.talks) - 1,
                "length": exchange.length,
                "question": self.text(exchange.question or ""),
                "thinking": self.text(exchange.reply.thinking),
                "said": self.text(exchange.reply.text),
                "usage": self.text(exchange.usage),
                "spent": [self.text(str(each)) for each in moment.spent],
            }
        )


def _frames(review: Review, viewer: int, text_number: Callable[[str], int]) -> list[list[Any]]:
    """One viewer's row for each moment: the frame's changes, the story, and its tiles."""
    builder, earlier = _FrameBuilder(text_number), Frame()
    rows: list[list[Any]] = []
    for moment in review.moments:
        if rows and moment.step is None:
            rows.append([{}, text_number(""), None, None])
            continue
        scene = Scene.seen_by(viewer, moment.state)
        frame = builder.frame(scene)
        story = text_number(" ".join(moment.story(scene)))
        rows.append([_changes(earlier, frame), story, *focus(moment.events(viewer), scene)])
        earlier = frame
    return rows


def _changes(earlier: Frame, frame: Frame) -> Frame:
    """A key that has left the frame changes to None."""
    changes = {key: value for key, value in frame.items() if earlier.get(key) != value}
    return changes | dict.fromkeys(sorted(earlier.keys() - frame.keys()))


class _FrameBuilder:
    """Turns scenes into frames. It caches each part, since little changes in one step."""

    def __init__(self, text_number: Callable[[str], int]) -> None:
        self._text_number = text_number
        self._units: dict[tuple[Unit, bool, int], tuple[str, list[Any]]] = {}
        self._structures: dict[tuple[object, ...], Frame] = {}
        self._sights: dict[tuple[int, int], int] = {}

    def frame(self, scene: Scene) -> Frame:
        state = scene.state
        frame = dict(self._unit(scene, unit) for unit in state.units.values())
        held = (
            state.board.structures,
            *state.holdings,
            *state.structure_hp.items(),
            *dormant(state).values(),
        )
        if held not in self._structures:
            self._structures[held] = _structures(scene)
        gold = [scene.gold(seat) for seat in state.seats]
        return frame | self._structures[held] | {"sight": self._sight(scene), "gold": gold}

    def _unit(self, scene: Scene, unit: Unit) -> tuple[str, list[Any]]:
        key = unit, unit.owner == scene.state.mover, comeback_bonus(scene.state, unit.owner)
        if key not in self._units:
            code, conditions = scene.code(unit), ", ".join(scene.conditions(unit))
            title = self._text_number(capital(scene.full_title(unit)))
            look = [*unit.at, unit.owner, unit.kind, code, unit.hp, int(scene.is_spent(unit))]
            marks = [title, self._text_number(conditions), scene.marks(unit)]
            self._units[key] = f"u{unit.owner}{code}", look + marks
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
