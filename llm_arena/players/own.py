"""Players that users write in Python, and loading one that is named as `FILE.py:NAME`."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from llm_arena.players.kinds import KINDS
from llm_arena.support.errors import InputError
from llm_arena.support.files import user_path
from llm_arena.support.text import fingerprint
from tactics_engine.errors import nearest, quote

_REFERENCE = re.compile(r"\s*(?P<file>[^,]+\.py)(?::(?P<name>[^,]*))?(?P<options>,.*)?", re.DOTALL)
_OPTIONS = re.compile(r"(?:,\s*name\s*=(?P<name>[^,]+))?(?:,\s*model\s*=(?P<model>.+))?", re.DOTALL)
_PLAIN = (str, int, float, type(None))


@dataclass(frozen=True)
class OwnPlayer:
    """A player of your own, written in Python.

    `strategy(random)` is called once a game, with a generator seeded for that game and seat. What
    it returns is asked for `next_action(view)` until the action ends the turn. In a tournament it
    thinks in another process, so it must survive pickling.

    The entrant's fingerprint covers the source of `strategy` and `version`. Raise the version when
    anything else that it depends on changes.
    """

    name: str
    strategy: Callable[..., Any]
    version: int = 1

    @property
    def label(self) -> str:
        return str(getattr(self.strategy, "__name__", type(self.strategy).__name__))

    @property
    def digest(self) -> str:
        return self.digest_with(_source(self.strategy))

    def digest_with(self, source: str | None) -> str:
        return fingerprint(["python", self.label, self.version, source])


@dataclass(frozen=True)
class Agent(OwnPlayer):
    """Your own code round a model, whose requests the harness sends, records and pays for.

    `strategy()` is called once a game. What it returns has `async def play_turn(self, turn)`.
    `model` is a hosted model with any options, as in "ollama:qwen3:8b,temperature=1".

    The entrant's fingerprint covers the model, the source of `strategy`, the texts and numbers that
    it names in capitals or gets from a `partial`, and `version`.
    """

    _: KW_ONLY
    model: str

    @property
    def label(self) -> str:
        code = self.strategy.func if isinstance(self.strategy, partial) else self.strategy
        return OwnPlayer(self.name, code).label

    @property
    def digest(self) -> str:
        code, given = self.strategy, dict[str, object]()
        if isinstance(code, partial):
            given = {str(n): each for n, each in enumerate(code.args)} | code.keywords
            code = code.func
        source, module = _source(code), inspect.getmodule(code)
        names = set(re.findall(r"\b_?[A-Z][A-Z0-9_]*\b", source or ""))
        given |= {name: getattr(module, name) for name in names if hasattr(module, name)}
        values = sorted((k, repr(v)) for k, v in given.items() if isinstance(v, _PLAIN))
        return fingerprint([self.label, self.version, source, values])


def _source(code: Callable[..., Any]) -> str | None:
    """Its text. A notebook keeps none for a class, so there its compiled form stands in."""
    with suppress(OSError, TypeError):
        return inspect.getsource(code)
    return _compiled(code)


def _compiled(value: object) -> str | None:
    """Code or a constant, as a text that is the same in every process."""
    parts: Iterable[object]
    match value:
        case type():
            members = sorted(vars(value).items())
            parts = [(n, v) for n, v in members if inspect.isfunction(v) or not n.startswith("__")]
        case staticmethod() | classmethod():
            parts = [value.__func__]
        case property():
            parts = [value.fget]
        case FunctionType():
            keywords = tuple((value.__kwdefaults__ or {}).items())
            parts = [value.__code__, value.__defaults__, keywords]
        case CodeType():
            parts = [value.co_code.hex(), value.co_names, value.co_consts]
        case tuple():
            parts = value
        case frozenset():
            parts = sorted(filter(None, map(_compiled, value)))
        case _:
            return repr(value) if isinstance(value, _PLAIN) else None
    return f"({' '.join(filter(None, map(_compiled, parts)))})"


class CodeReference(NamedTuple):
    """The parts of `FILE.py:NAME,OPTIONS`."""

    file: str
    name: str
    options: str

    def __str__(self) -> str:
        return f"{self.file}:{self.name}{self.options}"


def reference(player: object) -> CodeReference | None:
    """The code that a player's text names, if it names any. Nothing is loaded."""
    if not isinstance(player, str) or player.partition(":")[0].strip().lower() in KINDS:
        return None
    found = _REFERENCE.fullmatch(player)
    return found and CodeReference(
        found["file"], (found["name"] or "").strip(), found["options"] or ""
    )


def own_player(player: object) -> OwnPlayer | None:
    """A player as an OwnPlayer or an Agent, if it is one. This runs the file that a text names."""
    if not (named := reference(player)):
        return player if isinstance(player, OwnPlayer) else None
    if not (options := _OPTIONS.fullmatch(named.options)):
        raise InputError(
            f"{named.file}:{named.name} takes name= and then model=, which the model's own options "
            "follow."
        )
    own = _find(named)
    if model := (options["model"] or "").strip():
        if not isinstance(own, Agent):
            raise InputError(f"{named.file}:{named.name} has no play_turn, so it takes no model=.")
        own = replace(own, name=f"{own.name} ({model.partition(',')[0]})", model=model)
    return replace(own, name=options["name"].strip()) if options["name"] else own


def _find(named: CodeReference) -> OwnPlayer:
    path = user_path(named.file).resolve()
    try:
        module = _load(path, path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {named.file}: {error.strerror}.") from error
    players = {name: own for name, each in vars(module).items() if (own := _as_player(name, each))}
    if named.name in players:
        return players[named.name]
    if not players:
        raise InputError(
            f"{named.file} holds no player: an Agent, an OwnPlayer, or a class with play_turn or "
            "next_action."
        )
    problem = f"has no player {quote(named.name)}" if named.name else "needs a name after a colon"
    meant = nearest(named.name, players)
    raise InputError(f"{named.file} {problem}. Did you mean {named.file}:{meant}?")


def _as_player(name: str, value: object) -> OwnPlayer | None:
    if isinstance(value, type) and hasattr(value, "play_turn"):
        return Agent(name, value, model="")
    if isinstance(value, type) and hasattr(value, "next_action"):
        return OwnPlayer(name, value)
    return value if isinstance(value, OwnPlayer) else None


@cache
def _load(path: Path, source: bytes) -> ModuleType:
    """Run a file once. As for a script, it can import the modules beside it."""
    spec = spec_from_file_location(f"player_{fingerprint([str(path), source.hex()])}", path)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path.name} raised {error!r} as it was loaded.") from error
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module
