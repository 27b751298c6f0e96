"""Exporting the finished games under some folders."""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from llm_arena.prompting.folders import load_pack
from llm_arena.results.analysis.caches import fullest, read_analyses
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.running import (
    Progress,
    silently,
    with_habits,
    with_judgements,
)
from llm_arena.results.export.columns import TABLES
from llm_arena.results.export.rows import CHAT, Refusals, Row, Selection, game_rows
from llm_arena.results.export.writers import WRITERS, json_lines
from llm_arena.results.ratings.gather import Found, gather
from llm_arena.results.ratings.rotations import (
    counted,
    exclude_incomplete,
    find_rotations,
    label_entrants,
)
from llm_arena.support.errors import InputError
from llm_arena.support.extras import require_extra
from llm_arena.support.files import read_json
from llm_arena.support.processes import map_in_workers
from tactics_engine.errors import nearest, quote

SCHEMA = "schema.json"


def select(
    players: Sequence[str], winners: bool, refusals: Refusals, max_loss: float | None, prompt: str
) -> Selection:
    """The selection that the options of `export` make."""
    if max_loss is not None and not 0 <= max_loss <= 100:
        raise InputError(f"--max-loss takes percentage points, from 0 to 100, not {max_loss:g}.")
    pack = load_pack(prompt)
    return Selection(
        players=frozenset(players),
        winners=winners,
        refusals=refusals,
        max_loss=max_loss,
        pack=pack.name,
        templates=pack.sources,
    )


def read_tables(folders: Sequence[Path], selection: Selection) -> dict[str, list[Row]]:
    """The rows that `export` writes, by table."""
    games = _games(folders, selection)
    if selection.max_loss is not None:
        _analyse(games, silently)
    tables: dict[str, list[Row]] = {table: [] for table in (*TABLES, CHAT)}
    for rows in map_in_workers(partial(game_rows, selection), games):
        for table, kept in tables.items():
            kept += ({name: row[name] for name in TABLES.get(table, row)} for row in rows[table])
    return tables


def export(
    folders: Sequence[Path],
    out: Path,
    form: str,
    selection: Selection,
    progress: Progress = silently,
) -> dict[Path, int]:
    """Write the tables, and give each file with its rows. An error leaves none half made."""
    if form == "parquet":
        require_extra("parquet", "Parquet")
    names = {table: f"{table}.{form}" for table in TABLES} | {CHAT: f"{CHAT}.jsonl"}
    if not _is_an_export(out):
        for name in (name for name in (SCHEMA, *names.values()) if (out / name).exists()):
            raise InputError(f"{out / name} is not from an export. Choose another --out.")
    games, counts = _games(folders, selection), Counter[str]()
    if selection.max_loss is not None:
        _analyse(games, progress)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as drafts:
        with ExitStack() as files:
            adders = {CHAT: files.enter_context(json_lines(Path(drafts, names[CHAT]), {}))}
            for table, columns in TABLES.items():
                adders[table] = files.enter_context(
                    WRITERS[form](Path(drafts, names[table]), columns)
                )
            for rows in map_in_workers(partial(game_rows, selection), games):
                for table, add in adders.items():
                    add(rows[table])
                    counts[table] += len(rows[table])
        Path(drafts, SCHEMA).write_text(json.dumps(TABLES, indent=1) + "\n")
        for name in (SCHEMA, *names.values()):
            Path(drafts, name).replace(out / name)
    return {out / name: counts[table] for table, name in names.items()}


def _analyse(games: Sequence[Found], progress: Progress) -> None:
    """Judge the games that need it, so that their turns can be chosen by loss."""
    files = [GameFile.of_found(game) for game in games]
    lacking = [file for file in files if not _is_analysed(file)]
    for game in with_habits(lacking, keep=True):
        if game.unjudgeable:
            raise InputError(
                f"--max-loss cannot choose among the turns of {game.file.path.parent}: the search "
                f"has no model of {game.unjudgeable}."
            )
    with_judgements(lacking, progress=progress)
    for file in (file for file in lacking if not _is_analysed(file)):
        raise InputError(f"--max-loss needs to save an analysis in {file.path.parent}, and cannot.")


def _is_analysed(file: GameFile) -> bool:
    """With whatever effort. The table of games says which."""
    cached = fullest(read_analyses(file))
    return bool(cached and len(cached.seats) == len(file.players))


def _is_an_export(folder: Path) -> bool:
    with suppress(InputError):
        schema = read_json(folder / SCHEMA)
        return all("game_id" in str(schema.get(table)) for table in ("games", "turns", "calls"))
    return False


def _games(folders: Sequence[Path], selection: Selection) -> list[Found]:
    found = [game for source in gather(folders, single_turns=True) for game in source.games]
    entrants = label_entrants(found)
    for rotation in find_rotations([game for game in found if not game.summary.is_single_turn]):
        exclude_incomplete([] if counted(rotation) else rotation)
    known = {*entrants, *(entrant.name for entrant in entrants.values())}
    for name in sorted(selection.players - known):
        hint = f" Did you mean {quote(nearest(name, known))}?" if known else ""
        raise InputError(f"No game has a player called {quote(name)}.{hint}")
    once: dict[str, Found] = {}
    for game in (game for game in found if game.summary.finished):
        if (key := game.summary.id) not in once or not game.excluded:
            once[key] = game
    return [game for game in once.values() if selection.seats(game)]
