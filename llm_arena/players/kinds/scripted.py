"""The kinds of player that are code: the bots, a puzzle's judge, and a user's own."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from llm_arena.game.outcome import Goal
from llm_arena.players.bots import BOTS, Bot
from llm_arena.players.bots.ladder import LEVELS
from llm_arena.players.bots.rule_sets import OWN_TURNS, Maker, own_turn
from llm_arena.players.judge import Judge
from llm_arena.players.kinds.base import Code, PlayerKind, Recorded
from llm_arena.search import prepare_kernel, unmodelled
from llm_arena.support.errors import InputError
from llm_arena.support.text import fingerprint
from tactics_engine import State
from tactics_engine.errors import nearest, quote


class BotKind(PlayerKind):
    name, form, options = "bot", "bot:NAME", ("name", "odds")
    is_script = is_bot = True

    def read_model(self, written: str) -> str:
        if (name := written.lower()) not in BOTS:
            bots = ", ".join(f"bot:{each}" for each in BOTS if each not in LEVELS)
            hint = f" Did you mean bot:{nearest(name, BOTS)}?" if name else ""
            raise InputError(
                f"There is no bot {quote(name)}.{hint} The bots are {bots}, and bot:level-1 to "
                f"bot:level-{len(LEVELS)}."
            )
        return name

    def completions(self) -> list[str]:
        return [f"bot:{name}" for name in BOTS]

    def identity(self, name: str, model: str, odds: int) -> dict[str, Any]:
        bot = BOTS[model]
        odds = bot.odds_with(odds)
        digest = fingerprint([model, bot.version, *([] if odds == bot.odds else [odds])])
        return {"bot_version": bot.version, "odds": odds, "fingerprint": digest}

    def check(self, entrant: Recorded, starts: Iterable[State]) -> None:
        searches = _find_bot(entrant).searches
        if all(entrant.model in strategies for strategies in OWN_TURNS.values()):
            return
        for start in starts:
            if (turn := own_turn(start.rules)) and entrant.model not in OWN_TURNS[turn]:
                raise InputError(
                    f"bot:{entrant.model} cannot play the {start.rules.name} rules. For a strong "
                    "opponent there, give bot:tactician odds, as in bot:tactician,odds=150."
                )
            if searches and (lacking := unmodelled(start)):
                raise InputError(
                    f"bot:{entrant.model} has no model of {lacking}. For a strong opponent there, "
                    "give bot:master odds, as in bot:master,odds=150."
                )

    def prepare(self, entrant: Recorded) -> None:
        if _find_bot(entrant).searches:
            prepare_kernel()

    def strategy(self, entrant: Recorded, goal: Goal | None, code: Code | None) -> Maker:
        return _find_bot(entrant).strategy

    def is_slow(self, entrant: Recorded, goal: Goal | None) -> bool:
        return _find_bot(entrant).slow

    def describe(self, entrant: Recorded) -> str:
        odds = "" if entrant.odds == 100 else f", with odds of {entrant.odds}%"
        return f"scripted bot, version {entrant.bot_version}{odds}"


def _find_bot(entrant: Recorded) -> Bot:
    bot = BOTS.get(entrant.model)
    if bot is None or bot.version != entrant.bot_version:
        raise InputError(
            f"This release has no bot {entrant.model!r} of version {entrant.bot_version}. Use the "
            "release that began the match."
        )
    return bot


class JudgeKind(PlayerKind):
    name = "judge"
    is_script, is_competitor = True, False

    def strategy(self, entrant: Recorded, goal: Goal | None, code: Code | None) -> Maker:
        return partial(Judge, goal)

    def is_slow(self, entrant: Recorded, goal: Goal | None) -> bool:
        return goal == "hold"

    def describe(self, entrant: Recorded) -> str:
        return "the puzzle's other side"


class PythonKind(PlayerKind):
    """An OwnPlayer."""

    name = "python"
    is_script = is_users_code = True

    def strategy(self, entrant: Recorded, goal: Goal | None, code: Code | None) -> Maker:
        assert code is not None
        return code

    def is_slow(self, entrant: Recorded, goal: Goal | None) -> bool:
        return True

    def describe(self, entrant: Recorded) -> str:
        return f"Python script {entrant.model}, version {entrant.bot_version}"
