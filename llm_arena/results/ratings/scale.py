"""What a board's ratings are measured from: the bots' frozen table, or else one of its entrants."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from llm_arena.game.maps_and_rules import DEFAULT_MAX_TURNS
from llm_arena.game.outcome import Adjudication
from llm_arena.players.bots import BOTS
from llm_arena.players.bots.ladder import LEVELS, RATED_VERSION, SCALE, ratings
from llm_arena.records.header import Entrant
from llm_arena.records.identity.fingerprints import game_fingerprint
from tactics_engine.overrides import rules_to_dict
from tactics_engine.ruleset import CLASSIC

ANCHOR_BOT = "greedy"
ANCHOR_RATING = 1000


class Anchors(NamedTuple):
    """The entrants of a board whose ratings are fixed. There may be none."""

    ratings: dict[str, int]  # by label
    scale: str | None
    greedy: str | None  # the label of that bot, if it is among them


def anchors_of(entrants: Mapping[str, Entrant], *, default_game: bool) -> Anchors:
    """In the default game every rated bot is fixed, and in any other just one `greedy`."""
    bots = {label: each.model for label, each in entrants.items() if is_rated_bot(each)}
    copies = (label for label, bot in bots.items() if bot == ANCHOR_BOT)
    greedy = min(copies, key=lambda label: (label != f"bot:{ANCHOR_BOT}", label), default=None)
    fixed = {
        n: ratings()[bot].rating for n, bot in sorted(bots.items()) if default_game or n == greedy
    }
    return Anchors(fixed, SCALE if default_game and fixed else None, greedy)


def is_rated_bot(entrant: Entrant) -> bool:
    """Whether it plays just as one of the table's bots, and is not itself being rated."""
    return (
        entrant.traits.is_bot
        and entrant.model in ratings()
        and (entrant.bot_version, entrant.odds) == (RATED_VERSION, BOTS[entrant.model].odds)
        and not entrant.unrated
    )


def is_default_game(modes: Iterable[str], fingerprints: Iterable[str]) -> bool:
    return {*modes} == {"1v1"} and {*fingerprints} == {default_fingerprint()}


@cache
def default_fingerprint() -> str:
    start = {"rules": rules_to_dict(CLASSIC), "fog": True, "max_turns": DEFAULT_MAX_TURNS}
    return game_fingerprint(start, Adjudication())


def nearest_level(rating: float) -> str:
    return "bot:" + min(LEVELS, key=lambda name: abs(ratings()[name].rating - rating))
