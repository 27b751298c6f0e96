"""A comparison and puzzle scores as people read them, in the terminal and on a page alike."""

from typing import TYPE_CHECKING

from llm_arena.text import capital, count, plain

if TYPE_CHECKING:
    from llm_arena.ratings.comparison import Comparison
    from llm_arena.ratings.puzzle_scores import PuzzleScores, Score


def verdict(comparison: "Comparison") -> str:
    a, b = (plain(row.name) for row in comparison.players)
    return {
        "better": f"{a} is better than {b}.",
        "worse": f"{a} is worse than {b}.",
        "equivalent": f"{a} and {b} are within {comparison.min_effect:g} {comparison.unit}.",
        "inconclusive": f"Inconclusive: so far {a} and {b} cannot be told apart.",
    }[comparison.verdict]


def evidence(comparison: "Comparison") -> str:
    if not comparison.pairs:
        return "No pair is finished."
    where = {
        "head to head": f"{count(comparison.pairs, 'seed')} head to head",
        "against": f"{count(comparison.pairs, 'seed')} against {plain(comparison.opponent)}",
        "puzzles": count(comparison.pairs, "puzzle"),
    }[comparison.design]
    low, high, effect = comparison.low, comparison.high, comparison.effect
    if low is None:
        span = "no bound" if high is None else f"below {high:+.0f}"
    else:
        span = f"above {low:+.0f}" if high is None else f"{low:+.0f} to {high:+.0f}"
    gap = "a sweep" if effect is None else f"{effect:+.0f} {comparison.unit}"
    return f"After {where}, the difference is {gap} (95%: {span})."


def share(score: "Score | None") -> str:
    if score is None:
        return ""
    span = f"{100 * score.low:.0f}-{score.high:.0%}"
    return f"{score.solved}/{score.puzzles}, {score.score:.0%} ({span})"


def puzzle_table(scores: "PuzzleScores") -> tuple[list[str], list[list[str]]]:
    """Headings and rows, with a column for each player."""
    players = scores.players
    groups = [{"all": each.overall, **each.by_length, **each.by_theme} for each in players]
    names = dict.fromkeys(name for group in groups for name in group)
    rows = [[capital(plain(name)), *(share(group.get(name)) for group in groups)] for name in names]
    return ["Solved (95% interval)", *(plain(each.usage.name) for each in players)], rows
