"""Upstream's engine, from the copy in `kaggle-environments`."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from tactics_engine import Action
from tactics_engine.grid import Point


def load(module: str) -> ModuleType:
    """Imports from the game's own folder, since the package around it needs far more installed."""
    package = find_spec("kaggle_environments")
    if package is None or package.origin is None:
        sys.exit("This needs upstream's engine. Run `make install-peer`.")
    folder = str(Path(package.origin).parent / "envs/reinforce_tactics")
    if folder not in sys.path:
        sys.path.append(folder)
    return import_module(module)


class PeerGame:
    """One of upstream's recorded games, at its start, taking our Actions."""

    def __init__(self, info: dict[str, Any]) -> None:
        self.state = load("reinforce_tactics_engine").GameState(
            import_module("numpy").array(info["initial_map"]),
            max_turns=info["max_turns"],
            enabled_units=info["enabled_units"],
            engine_overrides=info["engine_overrides"],
        )
        # It rolls evade from the global generator, and a low draw evades.
        self._draw = 1.0
        mechanics: Any = load("reinforce_tactics_engine.game.mechanics")
        mechanics.random = SimpleNamespace(random=lambda: self._draw)

    def legal_actions(self) -> object:
        self.state._invalidate_cache()  # it goes stale at the end of a turn
        return self.state.get_legal_actions()

    def apply(self, action: Action, evaded: bool) -> None:
        kind, source, target, choice = action
        if source is None:
            arguments = (choice, *target) if target else ()
            getattr(self.state, kind)(*arguments)
        elif target is None:
            getattr(self.state, kind)(self._unit(source))
        elif kind == "move":
            self.state.move_unit(self._unit(source), *target)
        elif kind == "attack":
            self._draw = 0.0 if evaded else 1.0
            self._attack(self._unit(source), self._unit(target))
        else:
            getattr(self.state, kind)(self._unit(source), self._unit(target))

    def units(self) -> set[tuple[Point, int]]:
        return {((unit.x, unit.y), unit.health) for unit in self.state.units}

    def _attack(self, attacker: Any, defender: Any) -> None:
        """This copy lets a defender out of range counter for 1, so it is paralyzed meanwhile."""
        high = self.state.grid.get_tile(defender.x, defender.y).type == "m"
        out_of_range = not defender.get_attack_damage(attacker.x, attacker.y, high)
        defender.paralyzed_turns += out_of_range
        self.state.attack(attacker, defender)
        defender.paralyzed_turns -= out_of_range

    def _unit(self, at: Point) -> Any:
        return self.state.get_unit_at_position(*at)
