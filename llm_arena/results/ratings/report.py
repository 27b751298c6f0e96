"""What a run other than a tournament came to: as `report.json`, and as people read it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

REPORT = "report.json"


class ReportTable(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    words: Collection[int] = (0,)  # the columns that hold words, and not figures


class Miss(NamedTuple):
    """An attempt at a single turn that could have gone better."""

    title: str
    about: str
    why: str
    better: list[str]  # calls
    dir: str  # of its records, within the run
    anchor: str = ""  # where its replay page opens


@dataclass(kw_only=True)
class Report:
    figures: dict[str, Any]  # the JSON
    title: str
    about: str = ""
    tables: list[ReportTable] = field(default_factory=list)
    note: str = ""  # on how to read the tables
    conclusion: list[str] = field(default_factory=list)  # the answer, and then what it rests on
    misses: dict[str, list[Miss]] = field(default_factory=dict)  # by player, the worst first
    warnings: list[str] = field(default_factory=list)
    habits_of: Sequence[str] = ()  # the players whose habits follow it
    # What follows from judging their turns: one entrant's report, or two players' difference.
    review: Literal["entrant", "difference"] | None = None
    page: Literal["report", "site"] | None = None
    limit: str | None = None  # the option of `resume` that lifts the limit at which it stopped
