"""A tournament with `cross`: its report is a table of model by option, and each one's effect."""

from collections.abc import Callable
from dataclasses import asdict
from statistics import fmean
from typing import Any

from llm_arena.records.folder import PLAN
from llm_arena.records.plans.plan import MODEL, Cell, Plan
from llm_arena.results.ratings import wording
from llm_arena.results.ratings.effects import Effect, counted_games, effects
from llm_arena.results.ratings.gather import Source
from llm_arena.results.ratings.report import Report, ReportTable
from llm_arena.runs.kinds.base import Run, summaries_of
from llm_arena.support.errors import InputError
from llm_arena.support.text import plain

_FIGURES = ("rating", "low", "high", "open_below", "open_above", "games", "cost")
_NOTE = (
    "Score is the share of games won, with a draw as half. An effect is the change in score, in "
    "percentage points on the same seeds, averaged over the other factors."
)


class CrossedRun(Run):
    kind = "crossed"
    finds_gaps = True

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        met = {side for meeting in plan.stages[0].meetings for side in meeting}
        factors = {tuple(cell.levels) for cell in plan.cells}
        if [each[:1] for each in factors] != [(MODEL,)] or any(
            (cell.entrant,) not in met for cell in plan.cells
        ):
            raise InputError(f"The run's {PLAN} is damaged: its cells do not match its entrants.")

    def report(self, source: Source, *, caches: bool = True) -> Report:
        from llm_arena.results.ratings.assemble import assemble  # NumPy is needed only now

        leaderboard, cells = assemble([source]), self.plan.cells
        played = counted_games(self.plan, summaries_of(source))
        standings = {row.name: row for row in leaderboard.players}
        found, warnings = [*effects(cells, played)], [*leaderboard.warnings]
        if len({each.terrain for each in played}) == 1:
            warnings.append("One map sets no limits on an effect. Play more seeds or more maps.")
        if not all(each.finished for each in played):
            warnings.append("The effects' intervals cover both outcomes of each unfinished game.")

        def name(cell: Cell) -> str:
            return self.plan.entrants[cell.entrant].name

        def score(cell: Cell) -> float | None:
            scores = [each.score for each in played if each.entrant == cell.entrant]
            return round(fmean(scores), 1) if scores else None

        def figures(cell: Cell) -> dict[str, Any]:
            rated = {key: getattr(standings.get(name(cell)), key, None) for key in _FIGURES}
            return {"name": name(cell), **cell.levels, "score": score(cell), **rated}

        def rating(cell: Cell) -> str:
            row = standings.get(name(cell))
            return wording.with_interval(row) if row and row.rating is not None else ""

        return Report(
            figures={
                "players": [*map(asdict, leaderboard.players)],
                "cells": [*map(figures, cells)],
                "effects": [*map(asdict, found)],
                "warnings": warnings,
            },
            title=self.plan.name,
            tables=[
                self._grid("Score", lambda c: "" if score(c) is None else f"{score(c):.0f}%"),
                self._grid("Rating (95% interval)", rating),
                ReportTable(["Factor", "Change", "Effect (95% interval)", "On margin"],
                            [*map(_row, found)], words=(0, 1)),
                wording.usage_table(leaderboard.players),
            ],
            note=_NOTE,
            warnings=warnings,
            page="site",
        )  # fmt: skip

    def _grid(self, heading: str, in_words: Callable[[Cell], str]) -> ReportTable:
        """A row for each model, and a column for each combination of options."""
        rows: dict[str, dict[str, str]] = {}
        for cell in self.plan.cells:
            options = " ".join(f"{k}={v}" for k, v in cell.levels.items() if k != MODEL)
            rows.setdefault(cell.levels[MODEL], {})[plain(options)] = in_words(cell)
        filled = [[plain(model), *row.values()] for model, row in rows.items() if any(row.values())]
        return ReportTable([heading, *next(iter(rows.values()))], filled)


def _row(each: Effect) -> list[str]:
    return [
        plain(each.factor),
        plain(f"{each.baseline} to {each.value}"),
        f"{each.effect:+.0f} ({each.low:+.0f} to {each.high:+.0f})",
        wording.margin(each.margin),
    ]
