"""The rules of Reinforce Tactics: pure, deterministic, and standard library only.

To read the engine, start with `state` (a position), `step` (playing an action), `legality` (what
may be played) and `view` (what one player knows).

Sets of tiles are integers used as masks, and units are immutable, so copying a position is cheap.
An attack yields all its outcomes with their chances, and the caller's dice draw one.
"""

from tactics_engine.actions import Action
from tactics_engine.dice import SeededDice
from tactics_engine.errors import EngineError
from tactics_engine.game import Game
from tactics_engine.listing import legal_actions
from tactics_engine.maps.catalog import bundled_map
from tactics_engine.maps.format import parse_map
from tactics_engine.maps.generator import generate_map
from tactics_engine.opening import new_state
from tactics_engine.overrides import make_rules, shuffled
from tactics_engine.refusals import IllegalActionError
from tactics_engine.ruleset import Ruleset as Ruleset
from tactics_engine.saves import load_state, save_state
from tactics_engine.state import State as State
from tactics_engine.step import apply
from tactics_engine.view import View as View

# What users call or catch. The types that they only receive are imported for annotations.
__all__ = [
    "Action",
    "EngineError",
    "Game",
    "IllegalActionError",
    "SeededDice",
    "apply",
    "bundled_map",
    "generate_map",
    "legal_actions",
    "load_state",
    "make_rules",
    "new_state",
    "parse_map",
    "save_state",
    "shuffled",
]
