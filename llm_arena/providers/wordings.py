"""How servers word their errors and stop reasons, so that each kind gets one verdict everywhere.

The table is `wordings.csv`, and every row applies to every server. Its columns are:

- `verdict`: a Failure, or a Stop if `status` is `stop`.
- `status`: the HTTP status that is usual with the error. It is not matched.
- `pattern`: a regular expression to find in an error's body, or the stop reason in lower case.
  It is empty where the status or another row's pattern decides.
- `example` and `source`: what the server says, and where that was read. Numbers in it may differ.
"""

import csv
import re
from importlib.resources import files
from typing import NamedTuple, cast

from llm_arena.game.messages import Stop


class Wording(NamedTuple):
    server: str
    verdict: str
    status: str
    pattern: str
    example: str
    source: str


_LINES = files(__package__).joinpath("wordings.csv").read_text(encoding="utf-8").splitlines()
WORDINGS = tuple(Wording(**row) for row in csv.DictReader(_LINES))
_STOPS = {row.pattern: cast(Stop, row.verdict) for row in WORDINGS if row.status == "stop"}


def error_verdicts(body: str) -> set[str]:
    """The verdict of each row whose pattern is in an error's body."""
    return {
        row.verdict
        for row in WORDINGS
        if row.status.isdigit()
        and row.pattern
        and re.search(row.pattern, body, re.IGNORECASE | re.DOTALL)
    }


def stop_verdict(*reasons: object) -> Stop | None:
    """What the first known reason means. Gemini joins two, as in `content_filter: SAFETY`."""
    words = (word for reason in reasons for word in re.findall(r"\w+", str(reason).lower()))
    return next((_STOPS[word] for word in words if word in _STOPS), None)
