"""`rate`: one player meets the levels that its results so far point to."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from llm_arena.players.bots.ladder import LEVELS, SCALE, ratings
from llm_arena.records.folder import PLAN
from llm_arena.records.plans.pace import Pace
from llm_arena.records.plans.plan import Plan, Side, Stage, scheduled_games
from llm_arena.records.summary import Summary
from llm_arena.results.ratings import wording
from llm_arena.results.ratings.board import Standing
from llm_arena.results.ratings.gather import Source
from llm_arena.results.ratings.report import Report, ReportTable
from llm_arena.results.ratings.scale import is_default_game, is_rated_bot
from llm_arena.runs.kinds.base import Progress, Run, summaries_of
from llm_arena.runs.planning.build_plan import game_config
from llm_arena.runs.planning.roster import resolve_player
from llm_arena.runs.planning.tournament_file import Player, TournamentFile
from llm_arena.support.errors import InputError, MismatchError
from llm_arena.support.text import count, plain

if TYPE_CHECKING:
    from llm_arena.results.stats.placement import Pair

DEFAULT_MARGIN = 100
_LEAST_MARGIN = 5  # which takes some 20,000 games
_MOST_PAIRS = 20_000
_FIGURES = (
    "name", "rating", "low", "high", "open_below", "open_above", "level", "wins", "draws",
    "losses", "requests", "input_tokens", "output_tokens", "faults",
)  # fmt: skip


def rating_plan(player: Player, *, margin: float, seed: int, budget: float | None) -> Plan:
    """The plan of `rate`. Its entrants are the player, and then the levels from the weakest up."""
    rated, levels = resolve_player(player), [resolve_player(f"bot:{name}") for name in LEVELS]
    if rated.name in [f"bot:{name}" for name in ratings()]:
        rated = rated.model_copy(update={"name": f"{rated.name} (rated)"})
    opponents: list[Side] = [(number,) for number in range(1, len(levels) + 1)]
    return Plan(
        kind=RatingRun.kind,
        name=f"The rating of {rated.name}",
        suite=None,
        config=game_config(TournamentFile(players=[], first_seed=seed, settle=True), 2, Path()),
        blocks=_MOST_PAIRS,
        budget=budget,
        until_spent=True,
        margin=_checked(margin),
        scale=SCALE,
        pace=Pace(),
        opponents=opponents,
        stages=[Stage(meetings=[((0,), level) for level in opponents], picks=[])],
        entrants=[rated.model_copy(update={"unrated": rated.traits.is_bot}), *levels],
    )


def _checked(margin: float) -> float:
    if not _LEAST_MARGIN <= margin < math.inf:
        raise InputError(f"--margin takes rating points from {_LEAST_MARGIN} up, not {margin:g}.")
    return margin


class RatingRun(Run):
    kind = "rating"
    is_adaptive = True

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        if plan.scale != SCALE:
            raise InputError(f"This release rates on {SCALE}, and the run is on another scale.")
        levels, meetings = plan.entrants[1:], [((0,), (n,)) for n in range(1, len(LEVELS) + 1)]
        if (
            not plan.margin
            or [each.model for each in levels if is_rated_bot(each)] != [*LEVELS]
            or [(s.meetings, s.picks is None) for s in plan.stages] != [(meetings, False)]
            or not is_default_game([plan.config.mode], [plan.config.fingerprint])
        ):
            raise InputError(f"The run's {PLAN} is damaged: it is not a plan of `rate`.")
        self._ladder = [ratings()[name].rating for name in LEVELS]
        self._stage = plan.stages[0]

    @property
    def _margin(self) -> float:
        return self.plan.margin or DEFAULT_MARGIN

    def set_margin(self, margin: float) -> None:
        self.plan.margin = _checked(margin)

    def next_blocks(self, stage: Stage, progress: Progress) -> float:
        from llm_arena.results.stats.placement import pairs_to_begin  # NumPy is needed only now

        pairs = self._pairs(progress.finished)
        if progress.suspended or len(pairs) < self._stage.blocks:
            return 0
        return pairs_to_begin(self._ladder, pairs, self._margin)

    def begin(self, stage: Stage, blocks: int, progress: Progress) -> None:
        if blocks:
            due = self._due(self._pairs(progress.finished), stage.blocks)
            stage.picks = [*(stage.picks or ()), *due[:blocks]]
            stage.blocks += blocks

    def likely_blocks(self, stage: Stage) -> int:
        from llm_arena.results.stats.placement import likely_pairs

        return likely_pairs(self._margin)

    def outlook(self, blocks: int) -> str:
        from llm_arena.results.stats.placement import likely_margin

        if likely_margin(blocks) is None:
            return "The budget covers too few games for a rating, and may give only a bound."
        if blocks < self.likely_blocks(self._stage):
            return (
                f"The budget should rate it to about {likely_margin(blocks):.0f} points either way."
            )
        return f"That many should rate it to {self._margin:g} points either way."

    def check(self, source: Source) -> None:
        pairs, picks, block = self._pairs(summaries_of(source)), self._stage.picks or [], 0
        while block < len(picks):
            due = self._due(pairs, block)[: len(picks) - block]
            if not due or picks[block : block + len(due)] != due:
                raise MismatchError(
                    f"{source.folder / PLAN}: from pair {block + 1} on, its opponents are not "
                    "those that the earlier results call for."
                )
            block += len(due)

    def _due(self, pairs: list["Pair"], block: int) -> list[int]:
        """The opponents from that block to the end of its round. Empty if results are lacking."""
        from llm_arena.results.stats.placement import opponents_after, round_of

        start = round_of(block).start
        if len(pairs) < start:
            return []
        return opponents_after(self._ladder, pairs[:start])[block - start :]

    def _pairs(self, games: Mapping[str, Summary]) -> list["Pair"]:
        """The blocks up to the first that is unfinished."""
        from llm_arena.results.stats.placement import Pair

        pairs = []
        for block, pick in enumerate(self._stage.picks or ()):
            played = scheduled_games(self.plan, self._stage, range(block, block + 1))
            scores = [
                2 - games[game.name].places[game.seating.index(0)]
                for game in played
                if game.name in games and games[game.name].finished
            ]
            if len(scores) < 2:
                break
            pairs.append(Pair(pick, (scores[0], scores[1])))
        return pairs

    def _stopped_by(self, pairs: list["Pair"]) -> str:
        from llm_arena.results.stats.placement import estimate, reason_to_stop

        if self._stage.cut_at is not None:
            return "budget"
        if not pairs or len(pairs) < self._stage.blocks:
            return "pause"
        reason = reason_to_stop(self._ladder, estimate(self._ladder, pairs), self._margin)
        return reason or ("budget" if self.plan.budget else "pause")

    def report(self, source: Source, *, caches: bool = True) -> Report:
        from llm_arena.results.ratings.assemble import assemble

        leaderboard, name = assemble([source]), self.plan.entrants[0].name
        player = next((row for row in leaderboard.players if not row.fixed), Standing(name=name))
        pairs = self._pairs(summaries_of(source))
        stopped_by, opponents = self._stopped_by(pairs), _opponents(pairs)
        figures = {key: value for key, value in asdict(player).items() if key in _FIGURES}
        figures |= {"scale": SCALE, "turns": sum(game.summary.turns for game in source.games)}
        figures |= {"margin": self._margin, "stopped_by": stopped_by, "opponents": opponents}
        # Its own sentences say what an open end means here.
        warnings = [each for each in leaderboard.warnings if " limit for " not in each]
        rows = [
            [each["name"], str(each["rating"]), "{wins}-{draws}-{losses}".format(**each)]
            for each in opponents
        ]
        return Report(
            figures=figures | {"warnings": warnings},
            title="Rating",
            tables=[
                ReportTable(["Against", "Rated", "W-D-L"], rows),
                wording.usage_table([player]),
            ],
            conclusion=_conclusion(player, stopped_by),
            warnings=warnings,
            habits_of=[player.name],
            review="entrant",
            page="site",
            limit="--budget DOLLARS" if stopped_by == "budget" else None,
        )


def _opponents(pairs: list["Pair"]) -> list[dict[str, Any]]:
    """The player's record against each level that it met, the strongest first."""
    scores: defaultdict[int, Counter[float]] = defaultdict(Counter)
    for pair in pairs:
        scores[pair.opponent].update(pair.scores)
    names = [*LEVELS]
    return [
        {"name": f"bot:{names[place]}", "rating": ratings()[names[place]].rating}
        | {"wins": each[1], "draws": each[0.5], "losses": each[0]}
        for place, each in sorted(scores.items(), reverse=True)
    ]


def _conclusion(player: Standing, stopped_by: str) -> list[str]:
    name, games = plain(player.name), count(player.games, "game")
    if player.rating is None:
        return [f"{name} has finished no pair of games, so it has no rating yet."]
    if player.open_below and player.open_above:
        return [f"{name} has too many unfinished games to be rated."]
    if estimate := wording.estimate(player):
        answer = f"{name} is rated {estimate} (95% interval: {wording.interval(player)})."
    else:
        answer = f"{name} is rated {wording.interval(player)} (95% bound)."
    if stopped_by == "off_ladder":
        end = "below the weakest" if player.rating < 0 else "above the strongest"
        place = f"It plays far {end} level, so more games would say little."
    elif estimate:
        place = f"The nearest level is {player.level}."
    else:
        place = f"It {'lost' if player.open_below else 'won'} every game, so that is only a bound."
    return [answer, f"{place} This is on the {SCALE} scale, from {games}."]
