"""Running a tournament that has been set up: to its end, or until nothing more can be played."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llm_arena.records.folder import PLAN, OpenFolder, claim_fresh, locked, unwritable
from llm_arena.records.plans.plan import write_plan
from llm_arena.results.export.figures import Tables, tables_of
from llm_arena.results.ratings.board import LEADERBOARD, Leaderboard
from llm_arena.results.ratings.gather import copy_source, gather
from llm_arena.results.ratings.report import REPORT, Report
from llm_arena.runs.kinds import run_of
from llm_arena.runs.match.preflight import Confirm
from llm_arena.runs.scheduling.cluster import LOCAL, ray_workers
from llm_arena.runs.scheduling.pool import WorkerPool, local_workers
from llm_arena.runs.scheduling.prepare import TournamentSetup, check_entrants
from llm_arena.runs.scheduling.scheduler import Scheduler
from llm_arena.runs.scheduling.stages import StageRun
from llm_arena.runs.spending.estimate import estimate
from llm_arena.support.collector import rare_collections
from llm_arena.support.errors import ErrorCode, InputError
from llm_arena.support.files import read_record, write_whole
from llm_arena.support.processes import default_workers
from llm_arena.support.text import count

_FILES_A_GAME = 7  # a transcript, its folder, room for a reply, and a connection for each model


@dataclass(frozen=True, kw_only=True)
class TournamentResult:
    """How a run came out, or why it is paused."""

    status: str  # finished or paused
    reasons: tuple[str, ...]  # why it is paused
    codes: tuple[str, ...]  # one for each reason
    dir: Path
    games: int  # finished, in the whole tournament
    unfinished: int  # after `add`, those from before are counted too
    cost: float | None  # of the whole tournament; None if any part is unknown
    leaderboard: Leaderboard = field(repr=False)
    report: Report | None = field(default=None, repr=False)  # of any run but a plain tournament

    @property
    def tables(self) -> Tables:
        """The figures of `to_dict`, as lists of flat rows for `pandas.DataFrame`."""
        return tables_of(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        board = self.leaderboard.to_dict()
        ratings = {key: board[key] for key in ("players", "warnings")}
        return {
            "status": self.status,
            "reasons": list(self.reasons),
            "codes": list(self.codes),
            "dir": str(self.dir),
            "games": self.games,
            "unfinished": self.unfinished,
            "cost": self.cost,
            **(self.report.figures if self.report else ratings),
        }


async def run(
    setup: TournamentSetup,
    *,
    confirm: Confirm,
    cluster: str | None = None,
    on_start: Callable[[Scheduler], None] = lambda scheduler: None,
) -> TournamentResult:
    """Play a run. Cancelling it pauses the games once their replies are in; again, at once."""
    plan = run_of(setup.plan).plan  # which refuses one that is not of its kind
    ready = check_entrants(setup, confirm, keys_here=cluster in (None, LOCAL))
    estimates = estimate(plan) if plan.budget else []
    _allow_open_files(plan.pace.concurrency * _FILES_A_GAME + 256)
    async with _workers(cluster, plan.pace.workers) as workers:
        with _claimed(setup) as folder, rare_collections():
            scheduler = Scheduler(plan, folder, workers, ready, setup.timeout, setup.forfeit)
            if setup.resuming:
                scheduler.save_plan()
            scheduler.restore(gather([folder.path], single_turns=True)[0].games)
            for name in (LEADERBOARD, REPORT):  # a killed run must not leave an old one
                (folder.path / name).unlink(missing_ok=True)
            runs = [StageRun(scheduler, stage, estimates) for stage in setup.stages]
            on_start(scheduler)
            await _play_stages(scheduler, runs)
            return _conclude(scheduler, runs, folder.find())


def _workers(cluster: str | None, count: int | None) -> AbstractAsyncContextManager[WorkerPool]:
    if cluster is None:
        return local_workers(count or default_workers())
    return ray_workers(cluster, count)


@contextmanager
def _claimed(setup: TournamentSetup) -> Iterator[OpenFolder]:
    """The run's folder, locked, with its plan and any games from its origin."""
    folder, origin = claim_fresh(setup.folder) if setup.numbered else setup.folder, setup.origin
    with locked(folder) as opened:
        in_place = origin is not None and origin.resolve() == folder.resolve()
        found = read_record(folder / PLAN) if (folder / PLAN).exists() else None
        if found != (setup.revision if in_place else None):
            raise InputError(f"Another process has just changed {folder}. Try again.")
        try:
            if origin and not in_place:
                copy_source(gather([origin], single_turns=True)[0], folder)
            if not setup.resuming:  # until it is written there is nothing to pause
                write_plan(folder, setup.plan)
        except OSError as error:
            raise unwritable(folder, error) from error
        yield opened


async def _play_stages(scheduler: Scheduler, runs: Sequence[StageRun]) -> None:
    async def in_turn() -> None:
        for each in runs:
            await each.play()

    playing = asyncio.create_task(in_turn())
    while not playing.done():
        try:
            await asyncio.wait([playing])
        except asyncio.CancelledError:
            scheduler.stop(at_once=scheduler.stopping)
    playing.result()


def _conclude(scheduler: Scheduler, runs: Sequence[StageRun], folder: Path) -> TournamentResult:
    from llm_arena.results.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    (source,) = gather([folder], single_turns=True)
    kind, leaderboard = run_of(scheduler.plan), assemble([] if source.is_single_turns else [source])
    if report := kind.report(source):
        report.figures = kind.stored(source, report)

    def write_figures(folder: Path) -> None:
        if not source.is_single_turns:
            write_whole(folder / LEADERBOARD, leaderboard.to_json())
        if report:
            write_whole(folder / REPORT, json.dumps(report.figures, indent=1) + "\n")

    scheduler.save("the results", write_figures)
    causes = Counter((each.code, each.message) for each in scheduler.paused.values())
    reasons = [(code, f"{count(n, 'game')}: {why}") for (code, why), n in causes.most_common()]
    reasons += [(short.code, short.message) for each in runs if (short := each.shortfall())]
    if (trouble := scheduler.disk_trouble) and all(code != trouble.code for code, _ in reasons):
        reasons.append((trouble.code, trouble.message))
    if scheduler.stopping and not reasons:
        reasons.append((ErrorCode.INTERRUPTED, "Interrupted."))
    costs = [tally.cost for game in source.games for tally in game.summary.tallies]
    known = [cost for cost in costs if cost is not None]
    finished = sum(game.summary.finished for game in source.games)
    return TournamentResult(
        status="paused" if reasons else "finished",
        reasons=tuple(reason for _, reason in reasons),
        codes=tuple(str(code) for code, _ in reasons),
        dir=scheduler.folder,
        games=finished,
        unfinished=len(source.games) - finished + source.not_begun,
        cost=round(math.fsum(known), 8) if len(known) == len(costs) else None,
        leaderboard=leaderboard,
        report=report,
    )


def _allow_open_files(wanted: int) -> None:
    """Raise the limit on open files, which macOS sets at 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(wanted, hard) if hard > 0 else wanted, hard)
            )
