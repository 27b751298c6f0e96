"""Reviews as people read them, in the terminal and on pages."""

from collections.abc import Iterator, Mapping, Sequence

from llm_arena.results.analysis.baseline import Totals, strong_player
from llm_arena.results.analysis.habits import HABITS
from llm_arena.results.analysis.profiles import (
    LOSS,
    LossDifference,
    Profile,
    Weakness,
    weaknesses,
)
from llm_arena.results.analysis.rule_sets import STYLES
from llm_arena.support.text import capital, count, listed, plain, spaced

Table = tuple[list[str], list[list[str]]]

MEANINGS = {
    "idle_gold": "Turns in which it could have bought a unit and did not, nor saved for a dearer "
    "one.",
    "idle_units": "Units that neither moved nor acted in a turn, and guarded no structure.",
    "abandoned_seizures": "Structures that it stepped off while seizing, so that they recovered.",
    "missed_kills": "Enemies that a unit could have killed for sure, when it neither killed nor "
    "seized.",
    "missed_wins": "Turns in which one unit could have ended the game, and did not.",
    "losing_trades": "Attacks that cost more gold's worth than they took, or the attacker's life, "
    "on a target that outlived the turn.",
}
_COUNTED = {
    "idle_gold": ("idle gold in {}", "turn"),
    "idle_units": ("a unit left idle {}", "time"),
    "abandoned_seizures": ("{}", "abandoned seizure"),
    "missed_kills": ("{}", "missed kill"),
    "missed_wins": ("a win missed in {}", "turn"),
    "losing_trades": ("{}", "losing attack"),
}
TOO_LITTLE = "too little to judge"
LOSS_NOTE = (
    "Loss is the chance of winning given away in a full turn of an open game, in percentage "
    "points. A turn in an uneven game, or with few units, counts as part of one, so the loss "
    "can be more than any one turn gave away. Turns of a decided game are left out. Luck is the "
    "points that fog and dice brought in a game."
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
_A_HOARD = 300  # gold


def title(habit: str) -> str:
    return capital(spaced(habit))


def counted(habit: str, total: int) -> str:
    """As in `idle gold in 48 turns`."""
    words, noun = _COUNTED[habit]
    return words.format(count(total, noun))


def loss_table(players: Sequence[Profile]) -> Table:
    """For the players whose turns were judged. The player is the first column."""
    rows = []
    for each in (each for each in players if each.judged):
        (low, high), labels = each.loss_interval, each.labels
        interval = f"{low:.1f} to {high:.1f}" if len(each.sample(LOSS)) > 1 else "one game"
        rows.append([
            plain(each.name), f"{each.judged_games:,}", f"{len(each.open_turns):,}",
            *(["-", TOO_LITTLE] if each.loss is None else [f"{each.loss:.1f}", interval]),
            *(f"{labels[label]:,}" for label in ("inaccuracy", "mistake", "blunder")),
            f"{round(each.luck):+}",
        ])  # fmt: skip
    labelled = ["Inaccuracies", "Mistakes", "Blunders"]
    return ["", "Games", "Open turns", "Loss", "95% interval", *labelled, "Luck"], rows


def loss_note(players: Sequence[Profile]) -> str:
    """What the table's figures are, and whether they come from searches of different efforts."""
    efforts = sorted({e.game.effort or 0 for each in players for e in each.appearances if e.judged})
    if len(efforts) < 2:
        return LOSS_NOTE
    return (
        f"{LOSS_NOTE} The games were judged with efforts from {efforts[0]:,} to {efforts[-1]:,}, "
        "and a greater effort finds greater losses."
    )


def habit_table(players: Sequence[Profile]) -> Table:
    """The player is the first column, and the last row is the fixed strong player's."""
    habits = habits_of(players)
    rows = [
        [plain(each.name), f"{each.turns:,}", *(rate(each, habit) for habit in habits)]
        for each in players
    ]
    strong = strong_player()
    rates = (_rate(strong.a_turn(strong.habits[habit])) for habit in habits)
    name = "A strong player" + " (classic rules)" * any(each.styles for each in players)
    rows.append([name, f"{strong.turns:,}", *rates])
    return ["Habits, a turn", "Turns", *map(title, habits)], rows


def habits_of(players: Sequence[Profile]) -> list[str]:
    """The habits that mean something in any of their games."""
    return [habit for habit in HABITS if any(habit in each.habits for each in players)]


def purchases(player: Profile) -> str:
    """A sentence for each rule set, since a unit has another price and strength in each."""
    parts, sentences = player.by_rules, []
    for rules, part in parts.items():
        who = f"Under the {plain(rules)} rules it" if len(parts) > 1 else "It"
        verb = "fielded" if "idle_gold" in part.seats[0].lacking else "bought"  # some are free
        sentences.append(f"{who} {verb} {shares(part.built) if part.built else 'nothing'}.")
    return " ".join(sentences)


def shares(built: Mapping[str, int], least: float = 0) -> str:
    total = sum(built.values())
    parts = [f"{plain(name)}s {n / total:.0%}" for name, n in built.items() if n >= least * total]
    whole = "mostly" if least else f"{count(total, 'unit')}:"
    return f"{whole} {listed(parts, most=8)}"


def style(player: Profile) -> list[str]:
    """How it played under the rule sets that have figures of their own."""
    return [
        line for name, totals in player.styles.items() for line in STYLES[name].sentences(totals)
    ]


def rate(player: Profile, habit: str) -> str:
    return _rate(player.rate(habit)) if habit in player.habits else "-"


def _rate(value: float) -> str:
    return "0" if not value else "<0.01" if value < 0.005 else f"{value:.2f}"


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{plain(spaced(name))} {n:,}" for name, n in by_name.items()) or "none"


def shortcomings(player: Profile) -> list[str]:
    """The habits in which a player is clearly worse than the strong player, and what it omits."""
    strong = strong_player()
    samples = {habit: [(total, strong.turns)] for habit, total in strong.habits.items()}
    faults = [
        f"{_weakness(player, each)} for a strong player" for each in weaknesses(player, samples)
    ]
    if not any(seat.lacking for seat in player.seats):  # its counts are of the classic turn
        faults += _omissions(Totals.of(player), strong, "a strong player")
    return [f"It {fault}." for fault in faults]


def _weakness(player: Profile, weakness: Weakness) -> str:
    total, seizures = player.total(weakness.measure), sum(each.seizures for each in player.seats)
    return _WEAKNESSES[weakness.measure].format(
        rate=player.rate(weakness.measure),
        typical=weakness.typical,
        total=total,
        turns=count(total, "turn"),
        seizures=count(seizures, "seizure"),
    )


def _omissions(player: Totals, other: Totals, whom: str) -> Iterator[str]:
    """What no habit covers: gold that piles up, and orders that it all but never gives."""
    kept, usual = player.a_turn(player.gold_kept), other.a_turn(other.gold_kept)
    if kept > 2 * usual + _A_HOARD:
        hoard = f"hoards gold: it ends a turn with {kept:,.0f} on average"
        yield f"{hoard}, against {usual:,.0f} for {whom}"
    for field, noun in (("attacks", "attack"), ("seizures", "seizure")):
        made, usual = getattr(player, field), player.turns * other.a_turn(getattr(other, field))
        if made < _SELDOM * (usual - _EXPECTED_USES):
            done = f"only {count(made, noun)}" if made else f"no {noun}s"
            yield f"made {done}, where {whom} would have made {usual:,.0f}"
    never = [
        plain(spaced(name))
        for name, turns in player.casters.items()
        if name != "cure"  # whether it has a use is up to the enemy
        and not player.abilities[name]
        and turns * other.abilities.get(name, 0) > _EXPECTED_USES * other.casters.get(name, 0)
    ]
    if never:
        yield f"had units with {listed(never)}, and never used {'them' if never[1:] else 'it'}"


def difference(a: Profile, b: Profile, gap: LossDifference | None) -> str:
    """The paired difference in loss."""
    if gap is None:
        return f"There is {TOO_LITTLE} which gives away more."
    words = (
        f"On the same {count(gap.pairs, 'seed')}, {plain(a.name)} gives away "
        f"{abs(gap.difference):.1f} points {'more' if gap.difference > 0 else 'less'} than "
        f"{plain(b.name)} in a full, open turn"
    )
    if gap.low is None or gap.high is None:
        return f"{words}. One seed gives no interval."
    low, high = (gap.low, gap.high) if gap.difference > 0 else (-gap.high, -gap.low)
    return f"{words} (95%: {low:.1f} to {high:.1f})."


def contrast(a: Profile, b: Profile) -> list[str]:
    """How two players clearly differ, in what they do badly and in what they build."""
    sentences = [
        f"{plain(one.name)} {fault}."
        for one, other in ((a, b), (b, a))
        for fault in (
            *(
                f"{_weakness(one, each)} for {plain(other.name)}"
                for each in weaknesses(one, other.samples)
            ),
            *_omissions(Totals.of(one), Totals.of(other), plain(other.name)),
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
    return sentences
