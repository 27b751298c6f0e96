"""A position as one viewer sees it, and the words for what is in it."""

from dataclasses import dataclass
from functools import cached_property

from llm_arena.support.text import capital, count, spaced
from tactics_engine import State, View
from tactics_engine.board import HEIGHTS, UNEXPLORED
from tactics_engine.grid import Point
from tactics_engine.mechanic import Marker
from tactics_engine.state import NOBODY
from tactics_engine.units import Phase, Unit, UnitRef
from tactics_engine.view import view_of

SPECTATOR = NOBODY  # sees the true board
TERRAIN_NAMES = {
    "p": "Plain", "r": "Road", "f": "Forest", "m": "Mountain", "w": "Water", "o": "Ocean",
    "s": "Swamp", "v": "River", "d": "Dangerous ground", "?": "Unexplored",
}  # fmt: skip
_EFFECTS = {"paralysis": "paralyzed", "attack_buff": "attack buff", "defence_buff": "defence buff"}
MARKS = {"paralysis": "z", "hasted": "»", "attack_buff": "↑", "defence_buff": "¤"}


@dataclass(frozen=True)
class Scene:
    state: State  # all that the viewer knows, and no more
    viewer: int = SPECTATOR

    @classmethod
    def of(cls, view: View) -> "Scene":
        return cls(view.position, view.seat)

    @classmethod
    def seen_by(cls, viewer: int, truth: State) -> "Scene":
        return cls(truth) if viewer == SPECTATOR else cls.of(view_of(truth, viewer))

    @property
    def visible(self) -> int:
        if self.viewer == SPECTATOR:
            return self.state.board.grid.everywhere
        return self.state.knowledge[self.viewer].visible

    def gold(self, seat: int) -> int | None:
        return self._view(seat).gold(seat)

    def code(self, unit: Unit | UnitRef) -> str:
        """The name in the viewer's calls. A spectator gets the name that the owner uses."""
        return self._view(unit.owner).name(unit)

    def whose(self, owner: int) -> str:
        if owner == NOBODY:
            return "neutral"
        if owner == self.viewer:
            return "your"
        if self.viewer == SPECTATOR or len(self.state.seats) > 2:
            allied = self.viewer in self.state.teams[owner]
            return f"{'ally' if allied else 'player'} {owner}'s"
        return "enemy"

    def title(self, unit: Unit | UnitRef) -> str:
        return f"{self.whose(unit.owner)} {self.state.rules.units[unit.kind].name}"

    def full_title(self, unit: Unit | UnitRef) -> str:
        return f"{self.title(unit)} {self.code(unit)}"

    def conditions(self, unit: Unit) -> list[str]:
        effects = unit.effects(self.state.mover)
        words = [
            f"{_EFFECTS[name]} {'for ' + count(turns, 'turn') if turns else 'until its turn'}"
            for name, turns in effects.items()
        ]
        words += [f"{spaced(name)} ready in {count(n, 'turn')}" for name, n in unit.cooldowns]
        words += ["hasted"] * unit.hasted
        rules = self.state.rules
        words += [rules.tags[name].words.format(value) for name, value in unit.tags]
        return words + [
            note for each in rules.mechanics for note in each.unit_notes(self.state, unit)
        ]

    def seat_notes(self, seat: int) -> str:
        """What a variant says of a player."""
        notes = (
            n for each in self.state.rules.mechanics for n in each.seat_notes(self.state, seat)
        )
        return " ".join(f"{capital(note)}." for note in notes)

    def marks(self, unit: Unit) -> str:
        return "".join(self.explained_marks(unit))

    def explained_marks(self, unit: Unit) -> dict[str, str]:
        """Each mark that a unit bears, with what it means."""
        tags = self.state.rules.tags
        borne = sorted(unit.tags, key=lambda tag: not tags[tag[0]].public)  # a tile fits few
        marks = {tags[name].mark(value): tags[name].meaning(value) for name, value in borne}
        marks |= {mark: _EFFECTS.get(n, n) for n, mark in MARKS.items() if getattr(unit, n)}
        return {mark: meaning for mark, meaning in marks.items() if mark}

    def height(self, tile: int) -> int | None:
        """None if it is unknown, or the rules take no notice of it."""
        board = self.state.board
        known = HEIGHTS in self.state.rules.features and board.terrain(tile) != UNEXPLORED
        return board.height(tile) if known else None

    def tile_notes(self, at: Point) -> list[str]:
        """What a variant adds to the description of a tile."""
        state = self.state
        height = self.height(state.board.grid.tiles[at])
        notes = [] if height is None else [f"height {height}"]
        notes += [note for each in state.rules.mechanics for note in each.tile_notes(state, at)]
        return notes + [each.words for each in self.markers.get(at, ())]

    @cached_property
    def markers(self) -> dict[Point, list[Marker]]:
        """What a variant has on each tile."""
        found: dict[Point, list[Marker]] = {}
        for mechanic in self.state.rules.mechanics:
            for marker in mechanic.markers(self.state):
                found.setdefault(marker.at, []).append(marker)
        return found

    @property
    def notes(self) -> str:
        """What a variant says of the whole position."""
        state = self.state
        return " ".join(
            f"{n}." for each in state.rules.mechanics for n in each.position_notes(state)
        )

    def is_spent(self, unit: Unit) -> bool:
        return unit.phase is not Phase.READY

    def _view(self, seat_for_spectator: int) -> View:
        return View(self.viewer or seat_for_spectator, self.state)
