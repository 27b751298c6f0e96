"""Getting a tournament ready before anything is spent: its plan, its folder, and who can play."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from llm_arena.game.maps_and_rules import is_rule_set
from llm_arena.players.bots.rule_sets import Maker
from llm_arena.providers.registry import api_of
from llm_arena.records.folder import GAMES, PLAN, dated
from llm_arena.records.header import Entrant
from llm_arena.records.plans.plan import Plan, Stage, read_plan, scheduled_games
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.results.ratings.board import LEADERBOARD
from llm_arena.results.ratings.gather import Found, gather, record_folders
from llm_arena.runs.kinds import run_of
from llm_arena.runs.match.amendments import NO_AMENDMENTS, Amendments
from llm_arena.runs.match.lineup import find_own, model_settings
from llm_arena.runs.match.preflight import (
    Confirm,
    check_destination,
    check_timeout,
    refuse,
    validate_pack,
)
from llm_arena.runs.planning.build_plan import build_plan
from llm_arena.runs.planning.rerun import continue_as
from llm_arena.runs.planning.roster import add_players, own_players, resolve_player
from llm_arena.runs.planning.tournament_file import Player, TournamentFile, read_file, read_settings
from llm_arena.runs.spending.budget import check_budget
from llm_arena.support.errors import InputError, PausedError
from llm_arena.support.files import read_record, user_path
from tactics_engine.opening import with_odds

Source = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(kw_only=True)
class TournamentSetup:
    """A tournament that is new, resumed or gaining players. Nothing is written or sent yet."""

    plan: Plan
    stages: Sequence[Stage]  # those to play
    folder: Path
    origin: Path | None = None  # the run that it continues, in that folder or in another
    revision: bytes = b""  # of the origin's plan, as it was read
    numbered: bool = False  # whether the folder's name may be changed to one that is free
    own: Sequence[Player] = ()
    vouched: set[str] = field(default_factory=set)  # names of entrants that came from no file
    resuming: bool = False
    timeout: float | None = None
    forfeit: bool = False  # whether stalled games are settled as losses

    @cached_property
    def recorded(self) -> list[Found]:
        """The games that the origin holds."""
        return gather([self.origin], single_turns=True)[0].games if self.origin else []

    @property
    def charged(self) -> float:
        """What counts against the budget so far."""
        return math.fsum(game.summary.charged for game in self.recorded)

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
    confirm: Confirm = refuse,
) -> TournamentSetup:
    """Set up what `llm-arena tournament` is asked for: a new run, or more players in one."""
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
        return _new(source, out, budget, rules, confirm)
    if is_folder and not isinstance(source, Mapping):
        origin = find_run(Path(source))
    elif out and is_run(out):
        origin = out
        if (
            _planned(source, None, None, confirm)[1].config.fingerprint
            != read_plan(out).config.fingerprint
        ):
            raise InputError(f"{out} was played under other conditions than those given.")
    else:
        raise InputError(
            "--add enters a player in a run. Give the run's folder in place of the file."
        )
    setup = _continuing(origin, out or origin)
    plan, spent_all = setup.plan, setup.plan.until_spent
    if run_of(plan).is_adaptive:
        raise InputError(f"A {plan.kind} has its own players. Start another for the new one.")
    setup.stages = add_players(plan, add, bots_only=bots_only)
    given = [resolve_player(each).under(plan.config.ruleset) for each in add]
    setup.vouched = {
        known.name
        for known in plan.entrants
        if any(each.plays_as(known) and each.settings == known.settings for each in given)
    }
    setup.own = own_players(add)
    if budget is not None:
        plan.budget = round(setup.charged + budget, 6)
    elif spent_all:
        raise InputError("That run has spent its budget. Give --budget for the new games.")
    return setup


def check_new_run(out: Path | None, budget: float | None) -> None:
    """Refuse what can be refused before a plan is made, which may take a while."""
    _check_amount(budget)
    if out and not is_run(out):
        _refuse_if_used(out)


def prepare_plan(plan: Plan, out: Path | None, players: Sequence[Player] = ()) -> TournamentSetup:
    """Set up a run whose players the user named directly. If `out` holds it, it is continued."""
    if out and is_run(out):
        setup = _continuing(out, out)
        continue_as(setup.plan, plan, out)
        setup.stages, setup.resuming, setup.own = setup.plan.stages[:1], True, players
        setup.vouched = {each.name for each in setup.plan.entrants[: len(plan.entrants)]}
        return setup
    slug = re.sub(r"[^A-Za-z0-9]+", "-", plan.name)[:48].strip("-")
    return TournamentSetup(
        plan=plan,
        stages=plan.stages,
        folder=out or dated(slug or "tournament"),
        numbered=out is None,
        own=players,
        vouched={entrant.name for entrant in plan.entrants},
    )


def prepare_resume(
    folder: Path,
    *,
    budget: float | None,
    timeout: float | None,
    own: Sequence[Player] = (),
    amendments: Amendments = NO_AMENDMENTS,
    forfeit: bool = False,
) -> TournamentSetup:
    check_timeout(timeout)
    _check_amount(budget)
    setup = _continuing(folder, folder)
    setup.resuming, setup.timeout, setup.own = True, timeout, own
    games, setup.forfeit = [game.summary for game in setup.recorded], forfeit
    if budget is not None:
        setup.plan.budget = budget
    setup.plan.entrants = amendments.apply(setup.plan.entrants, games, folder, setup.plan.budget)
    return setup


def is_run(folder: Path) -> bool:
    return (folder / PLAN).is_file()


def find_run(folder: Path) -> Path:
    """The one run in a folder. A published site may keep it in a folder of its own."""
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


def _continuing(origin: Path, folder: Path) -> TournamentSetup:
    plan = read_plan(origin)
    if folder.resolve() != origin.resolve():
        _refuse_if_used(folder)
    revision = read_record(origin / PLAN)
    return TournamentSetup(
        plan=plan, stages=plan.stages, folder=folder, origin=origin, revision=revision
    )


def _planned(
    source: Source, budget: float | None, rules: str | None, confirm: Confirm
) -> tuple[TournamentFile, Plan]:
    if isinstance(source, Mapping):
        file, path = read_settings(source, "The tournament"), Path("tournament")
    else:
        file, path = read_file(Path(source), confirm), Path(source)
    if budget is not None:
        file = file.model_copy(update={"budget": budget})
    if rules is not None:  # a file that is named here is not beside the tournament's
        chosen = rules if is_rule_set(rules) else str(user_path(rules).absolute())
        file = file.model_copy(update={"rules": chosen})
    try:
        return file, build_plan(file, path.stem, path.parent)
    except InputError as error:
        if isinstance(source, Mapping):
            raise
        raise InputError(f"{path}: {error}") from error


def _new(
    source: Source, out: Path | None, budget: float | None, rules: str | None, confirm: Confirm
) -> TournamentSetup:
    file, plan = _planned(source, budget, rules, confirm)
    check_new_run(out, budget)
    setup = prepare_plan(plan, out, own_players([*file.players, *file.opponents]))
    if not isinstance(source, Mapping):
        setup.vouched.clear()
    return setup


def _refuse_if_used(folder: Path) -> None:
    if is_run(folder):
        raise InputError(
            f"{folder} already holds a tournament. Choose another --out, or continue that one with "
            "`llm-arena resume`."
        )
    for name in (GAMES, TRANSCRIPT, LEADERBOARD):
        if os.path.lexists(folder / name):
            raise InputError(f"{folder} already holds {name}. Choose another --out.")


class Readiness(NamedTuple):
    """What checking the entrants found, by their numbers."""

    own: dict[int, Maker]  # the user's code
    unready: dict[int, PausedError]  # those that cannot play now, and why


def check_entrants(setup: TournamentSetup, confirm: Confirm, *, keys_here: bool) -> Readiness:
    """Find out who can play. One that cannot is an error, or in resuming holds up its own games."""
    ready = Readiness({}, {})
    check_prices(setup)
    source = "The tournament's plan" if setup.origin else "The tournament file"
    for number, entrant in _playing(setup).items():
        if entrant.name not in setup.vouched:
            check_destination(entrant, source, confirm)
        try:
            _check_rules(setup.plan, entrant)
            entrant.traits.prepare(entrant)
            if entrant.needs_code:
                ready.own[number] = _picklable(find_own(entrant, setup.own))
            if entrant.traits.is_prompted:
                _check_model(setup.plan, entrant, keys_here=keys_here)
        except InputError as error:
            ready.unready[number] = PausedError(error.code, f"{entrant.name}: {error}")
            if not setup.resuming:
                old = setup.origin and entrant.name not in setup.vouched
                cure = " With --bots-only it need not play." if old else ""
                raise InputError(f"{ready.unready[number]}{cure}") from error
    return ready


def check_dry_run(setup: TournamentSetup) -> None:
    """Refuse what a real run would, as far as that needs no key and no user's code."""
    check_prices(setup)
    for entrant in _playing(setup).values():
        try:
            _check_rules(setup.plan, entrant)
        except InputError as error:
            raise InputError(f"{entrant.name}: {error}") from error


def _check_rules(plan: Plan, entrant: Entrant) -> None:
    entrant.traits.check(entrant, map(plan.config.opening, range(len(plan.config.maps))))


def _playing(setup: TournamentSetup) -> dict[int, Entrant]:
    numbers = {number for stage in setup.stages for number in _needed(setup, stage)}
    return {number: setup.plan.entrants[number] for number in sorted(numbers)}


def check_prices(setup: TournamentSetup) -> None:
    members = {number for stage in setup.stages for number in _members(stage)}
    check_budget((setup.plan.entrants[number] for number in sorted(members)), setup.plan.budget)


def _members(stage: Stage) -> set[int]:
    return {number for meeting in stage.meetings for side in meeting for number in side}


def _needed(setup: TournamentSetup, stage: Stage) -> Iterator[int]:
    """The entrants that may have a game still to play."""
    plan, first = setup.plan, setup.plan.stages[0]
    may_grow = setup.resuming and stage is not first and first.blocks < plan.blocks
    if setup.origin is None or stage.blocks < plan.blocks_wanted(stage) or may_grow:
        yield from _members(stage)
        return
    complete = {game.folder.name for game in setup.recorded if game.is_complete}
    for game in scheduled_games(plan, stage):
        if game.name not in complete:
            yield from game.seating


def _picklable(strategy: Maker) -> Maker:
    try:
        cloudpickle.dumps(strategy)
    except Exception as error:  # whatever the user's objects raise
        raise InputError(f"it cannot be sent to a worker process: {error}.") from error
    return strategy


def _check_model(plan: Plan, entrant: Entrant, *, keys_here: bool) -> None:
    config, settings = plan.config, model_settings(entrant)
    odds = next((each.odds for each in plan.entrants if each.odds != 100), 100)
    for block in {each.goal: n for n, each in enumerate(config.puzzles)}.values() or [0]:
        start = with_odds(config.opening(block), {2: odds})
        validate_pack(entrant, start, config.limits, config.adjudication_for(block))
    if keys_here:
        api_of(entrant.kind).check_access(entrant.model, settings)
