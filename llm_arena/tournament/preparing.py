"""Getting a tournament ready: a new one, one to resume, or one that gains players."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llm_arena.errors import InputError
from llm_arena.players.own import OwnPlayer
from llm_arena.ratings.board import LEADERBOARD
from llm_arena.ratings.gather import gather, record_folders
from llm_arena.records.folder import GAMES, PLAN, dated
from llm_arena.records.journal import TRANSCRIPT
from llm_arena.records.reading import read_record, user_path
from llm_arena.runs.lineup import check_timeout
from llm_arena.runs.maps_and_rules import is_rule_set
from llm_arena.schedule.drawing_up import draw_up
from llm_arena.schedule.plan import Plan, Stage, read_plan
from llm_arena.schedule.roster import add_players, own_players, resolve_player
from llm_arena.schedule.settings import Player, TournamentFile, read_file, read_settings

Source = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(kw_only=True)
class Prepared:
    """Nothing has been written or sent yet."""

    plan: Plan
    stages: Sequence[Stage]  # those to play
    folder: Path
    origin: Path | None = None  # the run that it continues, in that folder or in another
    revision: bytes = b""  # of the origin's plan, as it was read
    numbered: bool = False  # whether the folder's name may be changed to one that is free
    own: Sequence[OwnPlayer] = ()
    vouched: set[str] = field(default_factory=set)  # names of entrants that came from no file
    resuming: bool = False
    timeout: float | None = None

    @property
    def charged(self) -> float:
        """To the budget so far."""
        sources = gather([self.origin], puzzles=True) if self.origin else []
        return math.fsum(game.summary.charged for source in sources for game in source.games)

    def set_pace(self, concurrency: int | None, workers: int | None) -> None:
        given = {"concurrency": concurrency, "workers": workers}
        for name, number in given.items():
            if number is not None and number < 1:
                raise InputError(f"--{name} must be at least 1, not {number}.")
        changes = {name: number for name, number in given.items() if number is not None}
        self.plan.pace = self.plan.pace.model_copy(update=changes)


def prepare(
    source: Source,
    *,
    out: Path | None = None,
    add: Sequence[Player] = (),
    bots_only: bool = False,
    budget: float | None = None,
    rules: str | None = None,
) -> Prepared:
    if rules is not None and add:
        raise InputError("An added player plays under the run's own rules. Drop --rules.")
    if bots_only and not add:
        raise InputError("--bots-only goes with --add.")
    _check_amount(budget)
    is_folder = not isinstance(source, Mapping) and Path(source).is_dir()
    if not add:
        if is_folder:
            raise InputError(
                f"{source} is a folder. Continue its tournament with `llm-arena resume`, or enter "
                "a new player in it with --add."
            )
        return _new(source, out, budget, rules)
    if is_folder and not isinstance(source, Mapping):
        origin = find_run(Path(source))
    elif out and is_run(out):
        origin = out
        if _drawn_up(source, None)[1].fingerprint != read_plan(out).fingerprint:
            raise InputError(f"{out} was played under other conditions than those given.")
    else:
        raise InputError(
            "--add enters a player in a run. Give the run's folder in place of the file."
        )
    prepared = _continuing(origin, out or origin)
    plan, spent_all = prepared.plan, prepared.plan.until_spent
    prepared.stages = add_players(plan, add, bots_only=bots_only)
    prepared.own, prepared.vouched = own_players(add), {resolve_player(p).name for p in add}
    if budget is not None:
        plan.budget = round(prepared.charged + budget, 6)
    elif spent_all:
        raise InputError("That run has spent its budget. Give --budget for the new games.")
    return prepared


def check_new_run(out: Path | None, budget: float | None) -> None:
    _check_amount(budget)
    if out:
        _refuse_if_used(out)


def prepare_plan(plan: Plan, out: Path | None) -> Prepared:
    """For a new run, whose players the user named directly."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", plan.name)[:48].strip("-")
    return Prepared(
        plan=plan,
        stages=plan.stages,
        folder=out or dated(slug or "tournament"),
        numbered=out is None,
        vouched={entrant.name for entrant in plan.entrants},
    )


def prepare_resume(
    folder: Path, *, budget: float | None, timeout: float | None, own: Sequence[OwnPlayer] = ()
) -> Prepared:
    check_timeout(timeout)
    _check_amount(budget)
    prepared = _continuing(folder, folder)
    prepared.resuming, prepared.timeout, prepared.own = True, timeout, own
    if budget is not None:
        prepared.plan.budget = budget
    return prepared


def is_run(folder: Path) -> bool:
    return (folder / PLAN).is_file()


def find_run(folder: Path) -> Path:
    """A published site keeps its runs in folders of their own, if it has several sources."""
    runs = [each for each in record_folders(folder) if is_run(each)]
    if len(runs) != 1:
        choice = (
            f"Name one of them, such as {runs[0]}, and a new --out"
            if runs
            else "Give a tournament's folder"
        )
        raise InputError(f"{folder} holds {len(runs) or 'no'} tournaments. {choice}.")
    return runs[0]


def _check_amount(budget: float | None) -> None:
    if budget is not None and not 0 < budget < math.inf:
        raise InputError(f"--budget takes an amount in dollars above 0, not {budget}.")


def _continuing(origin: Path, folder: Path) -> Prepared:
    plan = read_plan(origin)
    if folder.resolve() != origin.resolve():
        _refuse_if_used(folder)
    revision = read_record(origin / PLAN)
    return Prepared(plan=plan, stages=plan.stages, folder=folder, origin=origin, revision=revision)


def _drawn_up(
    source: Source, budget: float | None, rules: str | None = None
) -> tuple[TournamentFile, Plan]:
    if isinstance(source, Mapping):
        file, path = read_settings(source, "The tournament"), Path("tournament")
    else:
        file, path = read_file(Path(source)), Path(source)
    if budget is not None:
        file = file.model_copy(update={"budget": budget})
    if rules is not None:  # a file that is named here is not beside the tournament's
        chosen = rules if is_rule_set(rules) else str(user_path(rules).absolute())
        file = file.model_copy(update={"rules": chosen})
    try:
        return file, draw_up(file, path.stem, path.parent)
    except InputError as error:
        if isinstance(source, Mapping):
            raise
        raise InputError(f"{path}: {error}") from error


def _new(source: Source, out: Path | None, budget: float | None, rules: str | None) -> Prepared:
    file, plan = _drawn_up(source, budget, rules)
    check_new_run(out, budget)
    prepared = prepare_plan(plan, out)
    prepared.own = own_players([*file.players, *file.opponents])
    if not isinstance(source, Mapping):
        prepared.vouched.clear()
    return prepared


def _refuse_if_used(folder: Path) -> None:
    if is_run(folder):
        raise InputError(
            f"{folder} already holds a tournament. Choose another --out, or continue that one with "
            "`llm-arena resume`."
        )
    for name in (GAMES, TRANSCRIPT, LEADERBOARD):
        if os.path.lexists(folder / name):
            raise InputError(f"{folder} already holds {name}. Choose another --out.")
