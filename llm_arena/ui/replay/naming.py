"""A review in the words of the board beside it.

Each player numbers other players' units for itself, and a review uses the numbers of the player
whose turn it judges. The board may be showing another view, where the same unit has another code.
"""

import re
from collections.abc import Iterable

from llm_arena.results.analysis import commentary
from llm_arena.results.analysis.judgements import Consequences, Judgement
from llm_arena.results.analysis.story import story
from llm_arena.ui.replay.moments import Review
from llm_arena.ui.replay.scene import SPECTATOR
from tactics_engine import View
from tactics_engine.units import UnitRef

_CODE = re.compile(r"\b([ea]?)([A-Z])(\d{1,4})\b")


def verdict_as_known(turn: Judgement) -> str:
    """A player's view must not say that the game was decided on the true board."""
    return "review" if turn.is_decided else turn.verdict


class Namer:
    """Translates units' codes from one player's view to another view of the same game."""

    def __init__(self, review: Review) -> None:
        self._review, self._end = review, review.moments[-1].state
        # A number is never given twice, so the last position has them all.
        self._met = {
            seat: {self._code(ref, seat): ref for ref in self._end.knowledge[seat].met}
            for seat in self._end.seats
        }

    def in_full(self, text: str, seat: int, viewer: int) -> str:
        """A text about one seat, with `eW5` made `enemy Warrior eW5` in the viewer's numbering."""

        def name(found: re.Match[str]) -> str:
            side, kind, number = found.groups()
            if (stats := self._end.rules.units.get(kind)) is None:
                return found[0]
            ref = self._met[seat].get(found[0]) if side else UnitRef(seat, kind, int(number))
            if ref is None:
                return f"an unseen {stats.name}"
            whose = {"": "", "e": "enemy ", "a": "allied "}[side]
            if side and viewer != seat:
                whose = f"player {ref.owner}'s "
            return f"{whose}{stats.name} {self._code(ref, viewer)}"

        return _CODE.sub(name, text)

    def aliases(self, texts: Iterable[str], seat: int, viewer: int) -> str:
        """For words that must stand as a player wrote them: `eW5 is W8`, where the codes differ."""
        if viewer == seat:
            return ""
        pairs = {}
        for found in _CODE.finditer(" ".join(texts)):
            side, kind, number = found.groups()
            ref = self._met[seat].get(found[0]) if side else UnitRef(seat, kind, int(number))
            if ref and (code := self._code(ref, viewer)) not in (found[0], found[0][1:]):
                pairs[found[0]] = code
        return ", ".join(f"{theirs} is {ours}" for theirs, ours in pairs.items())

    def explanation(self, turn: Judgement, viewer: int, *, hindsight: bool) -> str:
        """Without hindsight it leaves out the real reply, which the player may not have seen."""
        turn = turn.model_copy(update={"better": turn.better or turn.minor})  # reports link to both
        if not hindsight:
            turn = turn.model_copy(update={"reply": None, "outcome": Consequences()})
        return commentary.explanation(self._renamed(turn, viewer))

    def story(self) -> str:
        """The whole game in a few sentences, for the true board."""
        turns = [self._renamed(each, SPECTATOR) for each in self._review.judgements]
        return story(turns, self._review.names)

    def _renamed(self, turn: Judgement, viewer: int) -> Judgement:
        return Judgement.model_validate_json(
            self.in_full(turn.model_dump_json(), turn.seat, viewer)
        )

    def _code(self, ref: UnitRef, viewer: int) -> str:
        """A spectator, or a player who never met the unit, gets the code that its owner uses."""
        number = self._end.knowledge[viewer].met.get(ref) if viewer != SPECTATOR else None
        if number is None:
            return f"{ref.kind}{ref.number}"
        return View(viewer, self._end).name(ref._replace(number=number))
