"""An entrant's report: its rating, faults, costliest causes, purchases and cost, in that order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llm_arena.results.analysis import commentary, wording
from llm_arena.results.analysis.baseline import strong_player
from llm_arena.results.analysis.judgements import CAUSES, DECIDED, Cause, Judgement, game_loss
from llm_arena.results.analysis.profiles import LOSS, Example, Profile
from llm_arena.results.ratings import wording as boards
from llm_arena.results.ratings.board import Leaderboard, Standing
from llm_arena.support.text import capital, count, dollars, listed, plain, spaced

_CAUSES_SHOWN = 3
_NOTABLE = 0.1  # a type's share of the strong player's purchases
_CAUSES: dict[Cause, str] = {
    "purchases": "Purchases (what it bought, or did not)",
    "attacks": "Attacks (made or missed)",
    "exposure": "Exposure (units left where the reply hurts them)",
    "captures": "Captures (seizures made or missed)",
    "other": "Other (mostly moves and abilities)",
}
_GIVING_UP = "Other (mostly games that it resigned or forfeited)"


class Point(NamedTuple):
    """A sentence or two, and perhaps a turn that shows it."""

    text: str
    example: Example | None = None


class Section(NamedTuple):
    title: str
    points: list[Point]


def entrant_report(player: Profile, leaderboard: Leaderboard | None) -> list[Section]:
    return [
        Section("Rating", [*map(Point, _rating(player, leaderboard))]),
        Section(
            "Faults of protocol", [*map(Point, protocol_faults(player) or ["None on record."])]
        ),
        Section("Costliest causes", [*_causes(player)]),
        Section("What it buys and uses", [*map(Point, _style(player))]),
        Section("Cost", [Point(_cost(player))]),
    ]


def _rating(player: Profile, leaderboard: Leaderboard | None) -> list[str]:
    lines = [
        (
            f"Rated {boards.with_interval(row)}"
            if board.sides == 2
            else f"Its mean place is {row.place:.2f}"
        )
        + f", with wins, draws and losses of {boards.record(row)} ({plain(board.title)})."
        for board in (leaderboard.boards if leaderboard else ())
        for row in board.players
        if row.name == player.name
    ]
    return lines or ["It has none here, since a rating needs a seed played from every seat."]


def protocol_faults(player: Profile) -> list[str]:
    """Games that it gave up, and replies or calls that were at fault."""
    games, tallies = len(player.appearances), player.tallies
    endings = Counter(
        summary.reason
        for game, seats in player.appearances
        if (summary := game.file.summary) and summary.winners and set(seats) - set(summary.winners)
    )
    lines = [
        f"It {verb} {count(endings[reason], 'game')} of {games:,}."
        for reason, verb in (("resignation", "resigned"), ("forfeit", "forfeited"))
        if endings[reason]
    ]
    quits = [turn for turn in player.judged if turn.outcome.resigns]
    if quits and len(quits) == endings["resignation"] + endings["forfeit"]:
        early = sum(turn.before >= DECIDED for turn in quits)
        lines[-1] += (
            f" In {early:,} of those it still had a chance, by what it knew."
            if early
            else " By then it had all but lost."
        )
    calls, requests = sum(each.calls for each in tallies), sum(each.requests for each in tallies)
    faults = sum((each.faults for each in tallies), Counter[str]())
    if requests and not calls:
        lines.append(f"It never called a tool, in {count(requests, 'request')}.")
    if refused := [
        f"{n:,} {kind}" for kind in ("illegal", "malformed") if (n := faults.pop(kind, 0))
    ]:
        lines.append(f"Of its {count(calls, 'call')}, these were refused: {listed(refused)}.")
    if faults:
        lines.append(f"Replies at fault, by kind: {wording.counts(dict(faults.most_common()))}.")
    return lines


def _causes(player: Profile) -> Iterator[Point]:
    if not player.judged:
        reason = next(
            (game.unjudgeable for game, _ in player.appearances if game.unjudgeable), None
        )
        why = f"the search has no model of {reason}" if reason else "`llm-arena analyse` does that"
        yield Point(f"Its turns have not been judged: {why}.")
        return
    still_open = [turn for _, turn in player.open_turns]
    lost, weight = game_loss(still_open)
    turns, games = count(len(still_open), "open turn"), count(player.judged_games, "game")
    if not still_open:
        yield Point(
            f"There is {wording.TOO_LITTLE}: in each of its turns, one side had a chance of less "
            f"than {DECIDED}%."
        )
    elif player.loss is None:
        yield Point(
            f"It gave away {count(round(lost), 'point')} of its chance of winning, over {turns} in "
            f"{games}. That is {wording.TOO_LITTLE} its loss by, since they had less at stake "
            "than one full turn."
        )
    else:
        (low, high), sample = player.loss_interval, player.sample(LOSS)
        interval = f" (95%: {low:.1f} to {high:.1f})" if len(sample) > 1 else ""
        yield Point(
            f"In a full turn of an open game it gives away {player.loss:.1f} points of its chance "
            f"of winning{interval}. That is {lost:,.0f} points from {turns} in {games}, which had "
            f"as much at stake as {weight:,.1f} full turns."
        )
    points, shown = {cause: game_loss(still_open, cause)[0] for cause in CAUSES}, list[Judgement]()
    quits = [turn for turn in still_open if turn.outcome.resigns]
    for cause in sorted(points, key=lambda each: -points[each])[:_CAUSES_SHOWN]:
        if points[cause] < 1:
            break
        title = _GIVING_UP if 2 * game_loss(quits, cause)[0] > points[cause] else _CAUSES[cause]
        share = f"{points[cause]:.0f} of the {lost:.0f}"
        if player.loss is not None:
            share = f"{points[cause] / weight:.1f} of the {player.loss:.1f}"
        yield Point(f"{title}: {share}.", _example(player, cause, shown))


def _example(player: Profile, cause: Cause, shown: list[Judgement]) -> Example | None:
    """Its costliest turn for that cause, and if it can be, one that is not yet among `shown`."""
    if not (worst := player.worst_turns(_CAUSES_SHOWN, cause)):
        return None
    game, turn = next((pair for pair in worst if pair[1] not in shown), worst[0])
    shown.append(turn)
    points = count(round(turn.causes[cause]), "point")
    what = f"It gave away {points} this way. {commentary.explanation(turn, cause)}"
    return Example(game, turn.seat, turn.turn, what)


def _style(player: Profile) -> list[str]:
    strong, uses = strong_player(), player.abilities
    # Under other rules, units have other prices and strengths.
    is_classic = player.by_rules.keys() == {"classic"}
    lines = [wording.purchases(player)]
    if is_classic:
        lines.append(f"A strong player buys {wording.shares(strong.built, _NOTABLE)}.")
    used = [f"{plain(spaced(name))} {count(n, 'time')}" for name, n in uses.items() if n]
    if used or not player.styles:
        lines.append(f"It used {listed(used)}." if used else "It used no ability.")
    if is_classic:
        usual = [
            f"{spaced(name)} {count(times, 'time')}"
            for name, total in strong.abilities.items()
            if (times := round(strong.a_turn(total) * player.turns))
        ]
        if usual:
            lines[-1] += f" In as many turns a strong player uses {listed(usual[:3])}."
    return lines + wording.style(player) + wording.shortcomings(player)


def _cost(player: Profile) -> str:
    usage = Standing(name=player.name, games=len(player.appearances))
    usage.add_usage(player.tallies)
    if not usage.requests:
        return "No requests are on record."
    price = "its price is unknown"
    if usage.cost is not None:
        price = f"{dollars(usage.cost)}, or {dollars(usage.cost_a_game)} a game"
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    if usage.usage_unknown == usage.requests:
        tokens = "no count of tokens"
    return capital(f"{price}. It made {count(usage.requests, 'request')}, with {tokens}.")


def sentences(report: Sequence[Section]) -> list[str]:
    """The report as plain text, a point at a time."""
    return [
        f"{title}: " * (not number)
        + text
        + (f" Turn {example.turn + 1} of {example.game.file.id}: {example.what}" if example else "")
        for title, points in report
        for number, (text, example) in enumerate(points)
    ]
