"""What a player can order.

Actions name units by the tile they stand on, which means the same in every player's View.
"""

from typing import Any, NamedTuple

from tactics_engine.grid import Point


class Action(NamedTuple):
    """One order from a player. Its `kind` decides which other fields are set.

    | kind | source | target | choice |
    | --- | --- | --- | --- |
    | `create_unit` | | the Building | the unit code |
    | `move` | the unit | the destination | |
    | `attack` and each ability | the unit | the other unit | |
    | `seize`, `wait`, `cancel` | the unit | | |
    | `end_turn`, `resign` | | | |
    | a mechanic's tool | its `unit` | its tile or `target` | its `unit_type` or `direction` |
    """

    kind: str
    source: Point | None = None
    target: Point | None = None
    choice: str | None = None

    def __str__(self) -> str:
        words = [self.kind, self.choice]
        words += [f"({point[0]},{point[1]})" for point in (self.source, self.target) if point]
        return " ".join(word for word in words if word)

    def to_dict(self) -> dict[str, Any]:
        """The action as JSON-ready data, without its empty fields."""
        return {
            field: list(value) if isinstance(value, tuple) else value
            for field, value in self._asdict().items()
            if value is not None
        }


END_TURN = Action("end_turn")
RESIGN = Action("resign")
IN_PLACE = frozenset({"seize", "wait", "cancel"})
