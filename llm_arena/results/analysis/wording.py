"""Reviews as people read them, in the terminal and on pages."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from llm_arena.results.analysis.habits import HABITS
from llm_arena.results.analysis.profiles import LOSS, Profile, Weakness, weaknesses
from llm_arena.results.stats.rates import pooled
from llm_arena.support.text import capital, count, listed, plain, spaced

Table = tuple[list[str], list[list[str]]]

MEANINGS = {
    "idle_gold": "It could have bought a unit and did not, nor saved for a dearer one.",
    "idle_units": "A unit neither moved nor acted, and guarded no structure.",
    "abandoned_seizures": "It stepped off a structure that it was seizing, which then recovered.",
    "missed_kills": "An enemy lived that a unit could have killed for sure, and that unit neither "
    "killed nor seized.",
    "missed_wins": "One unit could have ended the game, and did not.",
    "losing_trades": "An attack cost more gold's worth than it took, or the attacker's life, and "
    "the target outlived the turn.",
}
LOSS_NOTE = (
    "Loss is the chance of winning given away in a full turn of an open game, in percentage "
    "points. A turn in a decided game, or with few units, counts as part of one."
)
_WEAKNESSES = {
    LOSS: "gives away {rate:.1f} points of winning chance in an open turn, against {typical:.1f}",
    "idle_gold": "leaves gold unspent in {rate:.0%} of its turns, against {typical:.0%}",
    "idle_units": "leaves {rate:.2f} units idle a turn, against {typical:.2f}",
    "abandoned_seizures": "abandoned {total:,} of its {seizures}: {rate:.2f} a turn, against "
    "{typical:.2f}",
    "missed_kills": "passes up {rate:.2f} sure kills a turn, against {typical:.2f}",
    "missed_wins": "passed up a win in {turns}: {rate:.2f} a turn, against {typical:.2f}",
    "losing_trades": "makes {rate:.2f} losing attacks a turn, against {typical:.2f}",
}
_EXPECTED_USES = 5
_SELDOM = 0.2  # of the others' rate
_NARROW = 0.3  # by which a type's share of two armies differs, to be worth a remark
_ENOUGH_BUILT = 10


def title(habit: str) -> str:
    return capital(spaced(habit))


def loss_table(players: Sequence[Profile]) -> Table:
    """For the players whose turns were judged. The player is the first column."""
    rows = []
    for each in (each for each in players if each.judged):
        games, (low, high), labels = len(each.sample(LOSS)), each.loss_interval, each.labels
        rows.append([
            plain(each.name), f"{games:,}", f"{len(each.judged):,}", f"{each.rate(LOSS):.1f}",
            f"{low:.1f} to {high:.1f}" if games > 1 else "one game",
            *(f"{labels[label]:,}" for label in ("inaccuracy", "mistake", "blunder")),
            f"{round(each.luck):+}",
        ])  # fmt: skip
    labelled = ["Inaccuracies", "Mistakes", "Blunders"]
    return ["", "Games", "Turns", "Loss", "95% interval", *labelled, "Luck"], rows


def habit_table(players: Sequence[Profile]) -> Table:
    """The player is the first column."""
    rows = [
        [plain(each.name), f"{each.turns:,}", *(rate(each, habit) for habit in HABITS)]
        for each in players
    ]
    return ["Habits, a turn", "Turns", *map(title, HABITS)], rows


def rate(player: Profile, habit: str) -> str:
    value = player.rate(habit)
    return "0" if not value else "<0.01" if value < 0.005 else f"{value:.2f}"


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{plain(spaced(name))} {n:,}" for name, n in by_name.items()) or "none"


def summary(player: Profile, everyone: Sequence[Profile]) -> list[str]:
    """What a player does worse than the others on each of its boards."""
    sentences, boards = [], player.boards
    for board in boards:
        own = player.on(board)
        others = [each.on(board) for each in everyone if each is not player]
        others = [each for each in others if each.turns]
        under = f"under {plain(board[0])}, " if len(boards) > 1 else ""
        whom = plain(others[0].name) if len(others) == 1 else "the median other player"
        faults = [f"{_weakness(own, each)} for {whom}" for each in weaknesses(own, others)]
        faults += _omissions(own, others)
        sentences += [capital(f"{under}it {fault}.") for fault in faults]
        if others and not faults:
            whom = whom if len(others) == 1 else "the others"
            games = count(len(own.appearances), "game")
            sentences.append(
                capital(f"{under}in {games} it does nothing clearly worse than {whom}.")
            )
    return sentences


def _weakness(player: Profile, weakness: Weakness) -> str:
    total, seizures = player.total(weakness.measure), sum(each.seizures for each in player.seats)
    return _WEAKNESSES[weakness.measure].format(
        rate=player.rate(weakness.measure),
        typical=weakness.typical,
        total=total,
        turns=count(total, "turn"),
        seizures=count(seizures, "seizure"),
    )


def _omissions(player: Profile, others: Sequence[Profile]) -> Iterator[str]:
    """What no habit covers: games given up, and kinds of order that it all but never gives."""
    ends = [
        each.better.instead_of for each in player.judged if each.better and each.label == "blunder"
    ]
    if given_up := sum(each.resigns for each in ends):
        yield f"resigned or forfeited {count(given_up, 'game')} in which it still had a fair chance"
    theirs = [seat for each in others for seat in each.seats]
    for field, noun in (("attacks", "attack"), ("seizures", "seizure")):
        made = sum(getattr(seat, field) for seat in player.seats)
        usual = player.turns * pooled([(getattr(seat, field), seat.turns) for seat in theirs])
        if made < _SELDOM * (usual - _EXPECTED_USES):
            yield f"made {count(made, noun)}, where others would have made {usual:,.0f}"
    yield from _unused(player, others)


def _unused(player: Profile, others: Sequence[Profile]) -> Iterator[str]:
    """The abilities that the others would have used several times in its place."""
    uses, casters = Counter[str](), Counter[str]()
    for each in others:
        uses.update(each.abilities)
        casters.update(each.casters)
    never = [
        plain(spaced(name))
        for name, turns in player.casters.items()
        if name != "cure"  # whether it has a use is up to the enemy
        and not player.abilities[name]
        and turns * uses[name] > _EXPECTED_USES * casters[name]
    ]
    if never:
        yield f"had units with {listed(never)}, and never used {'them' if never[1:] else 'it'}"


def contrast(a: Profile, b: Profile) -> list[str]:
    """How two players differ, in what they do badly and in what they build."""
    sentences = [
        f"{plain(one.name)} {fault}."
        for one, other in ((a, b), (b, a))
        for fault in (
            *(
                f"{_weakness(one, each)} for {plain(other.name)}"
                for each in weaknesses(one, [other])
            ),
            *_omissions(one, [other]),
        )
    ]
    first, second = a.built, b.built
    totals = sum(first.values()), sum(second.values())
    for kind in first | second if min(totals) >= _ENOUGH_BUILT else ():
        shares = first.get(kind, 0) / totals[0], second.get(kind, 0) / totals[1]
        if abs(shares[0] - shares[1]) >= _NARROW:
            sentences.append(
                f"{plain(kind)}s are {shares[0]:.0%} of what {plain(a.name)} builds, and "
                f"{shares[1]:.0%} for {plain(b.name)}."
            )
    games = count(min(len(a.appearances), len(b.appearances)), "game")
    return sentences or [f"In {games} their habits do not clearly differ."]
