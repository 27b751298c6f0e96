"""What `play` offers once a game is over, in the words of both the full screen and line mode."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from llm_arena.records.header import Header
from llm_arena.runs.match.next_game import Suggestion, against, rematch, suggest_level
from llm_arena.support.text import count, dollars


class Offer(NamedTuple):
    """A game that could be played next."""

    label: str
    header: Header


class Offers(NamedTuple):
    advice: str  # which level suits the person, if their results tell
    games: dict[str, Offer]  # by the key that chooses each


def offers_after(header: Header, folder: Path) -> Offers:
    again = rematch(header)
    seats = [seat for seat, each in enumerate(again.players, 1) if each.traits.is_person]
    label = f"Rematch as player {seats[0]}" if len(seats) == 1 else "Rematch, changing seats"
    if not all(each.is_free for each in header.players):
        label += f", for up to {dollars(header.budget)} more" if header.budget else ", at a cost"
    games, suggestion = {"r": Offer(label, again)}, suggest_level(header, folder)
    if suggestion:
        games["n"] = Offer(
            f"New game against {suggestion.level}", against(header, suggestion.level)
        )
    return Offers(_advice(suggestion) if suggestion else "", games)


def _advice(suggestion: Suggestion) -> str:
    level, games = suggestion
    results = Counter(game.result for game in games)
    verbs = {"win": "won", "draw": "drew", "loss": "lost"}
    record = ", ".join(f"{verb} {results[key]}" for key, verb in verbs.items() if results[key])
    return (
        f"By your last {count(len(games), 'game') if games[1:] else 'game'} against the bots "
        f"({record}), {level} should be an even match."
    )
