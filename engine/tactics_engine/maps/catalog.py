"""The maps that ship with the engine."""

from importlib.resources import files

from tactics_engine.errors import MapError, nearest, quote
from tactics_engine.maps.format import GameMap, parse_map

_FOLDER = files("tactics_engine.maps") / "bundled"


def map_names() -> list[str]:
    """The names of the bundled maps, sorted."""
    names = (entry.name for entry in _FOLDER.iterdir())
    return sorted(name.removesuffix(".csv") for name in names if name.endswith(".csv"))


def bundled_map(name: str) -> GameMap:
    """Load a bundled map. Raises MapError, suggesting the nearest name, if there is none."""
    if name not in map_names():
        raise MapError(
            f"No map is called {quote(name)}. Did you mean {nearest(name, map_names())!r}?"
        )
    return parse_map((_FOLDER / f"{name}.csv").read_text(encoding="utf-8"))
