"""Scores on positions as people read them, in the terminal and on the page."""

from llm_arena.positions.scores import Loss, PositionScores
from llm_arena.text import capital, plain

_FEWEST = 5  # positions, for an interval to be worth showing
NOTE = (
    "Loss is the chance of winning given away in a turn, in percentage points, against the best "
    "turn found. Less is better."
)


def loss(mean: Loss | None) -> str:
    if mean is None:
        return ""
    unfinished = f", {mean.unfinished} unfinished" if mean.unfinished else ""
    span = f" ({mean.low:.1f} to {mean.high:.1f})" if mean.positions >= _FEWEST else ""
    return f"{mean.loss:.1f}{span}{unfinished}"


def loss_table(scores: PositionScores) -> tuple[list[str], list[list[str]]]:
    """Headings and rows, with a column for each player."""
    players = scores.players
    groups = [{"all": each.overall, **each.by_grade, **each.by_theme} for each in players]
    sizes = {name: mean.positions for group in groups for name, mean in group.items()}
    rows = [
        [f"{capital(name)}, {size:,}", *(loss(group.get(name)) for group in groups)]
        for name, size in sizes.items()
    ]
    rows.insert(1, ["About as good as", *(each.level for each in players)])
    return ["Loss (95% interval)", *(plain(each.usage.name) for each in players)], rows
