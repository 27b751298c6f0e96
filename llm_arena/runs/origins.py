"""The position that `--from` names: in a replay or a save, ours or upstream's."""

from pathlib import Path
from typing import NamedTuple

from llm_arena.errors import InputError
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.records.handwritten import read_handwritten
from llm_arena.records.playback import is_save
from llm_arena.records.reading import MOST_WRITTEN_BYTES, blaming
from llm_arena.records.replay import REPLAY
from llm_arena.records.upstream_saves import (
    Save,
    find_map,
    is_upstream_save,
    position_of,
    read_save,
)
from llm_arena.runs.conditions import Conditions
from llm_arena.runs.maps_and_rules import load_map
from llm_arena.runs.positions import Recording
from tactics_engine import State, load_state

BRINGS_ITS_OWN = "--from brings its own map, fog, rules and teams. Drop those options."


class Origin(NamedTuple):
    start: State
    map_name: str
    conditions: Conditions = Conditions()


def read_origin(path: Path, at: int | None, map: str | None, reveal: bool) -> Origin:
    """Only upstream's saves take a `map`, since they hold no terrain."""
    data = read_handwritten(path, Save.model_fields) if _may_be_a_save(path) else {}
    if is_save(data) and at is not None:
        raise InputError(f"{path} is a save, which holds one position. Drop --at.")
    if is_upstream_save(data):
        save = read_save(path, data)
        name = map or str(find_map(path, save))
        return Origin(position_of(path, save, load_map(name)), Path(name).stem)
    if map is not None:
        raise InputError(BRINGS_ITS_OWN)
    if is_save(data):
        with blaming(path):
            start = load_state(data)
        if start.result:
            raise InputError(f"{path} is of a game that is over, so nothing is left to play.")
        return Origin(start, path.stem)
    recording = Recording(path, load_pack(DEFAULT_PACK))
    if not reveal:
        recording.keep_secret()
    return Origin(recording.game_before(at).state.copy(), recording.map_name, recording.conditions)


def _may_be_a_save(path: Path) -> bool:
    is_json = path.suffix.lower() == ".json" and path.name != REPLAY
    return is_json and path.is_file() and path.stat().st_size <= MOST_WRITTEN_BYTES
