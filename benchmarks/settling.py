"""How often ending a settled game names the wrong winner, and how many turns it saves."""

from random import Random
from typing import Any

from benchmarks.flaws import FLAWED
from benchmarks.games import Pairing, arguments, play_for_review, run_all
from benchmarks.shirkers import RUSHES, SHIRKERS
from llm_arena.game.settling import USUAL_RULE, Scorekeeper
from llm_arena.results.stats.intervals import wilson
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED

_LADDER = ["random", *(f"level-{n}" for n in range(1, 22))]
_LADDER[13:13], _LADDER[16:16] = ["greedy"], ["tactician"]
# The players of each row, and how many places apart on the ladder two of them may be.
GROUPS = {
    "`random` to level 5": (_LADDER[:6], 2),
    "Levels 6 to 15, `greedy`, `tactician`": (_LADDER[6:18], 2),
    "Levels 16 to 21": (_LADDER[18:], 2),
    "Any two of those": (_LADDER, len(_LADDER)),
    "A stalling, rushing or flawed player against one of those": (_LADDER, 0),
}


def pairings(players: list[str], apart: int, games: int) -> list[Pairing]:
    found = []
    for seed in range(UNTUNED_SEED, UNTUNED_SEED + games):
        random = Random(seed)
        place = random.randrange(len(players))
        near = players[max(0, place - apart) : place + apart + 1]
        two = [players[place], random.choice(near if apart else [*SHIRKERS, *RUSHES, *FLAWED])]
        found.append(Pairing(tuple(random.sample(two, 2)), seed, fog=True))
    return found


def play_on(pairing: Pairing) -> dict[str, Any]:
    """Play a game to its end, and see where the rule would have stopped it."""
    record, winners = play_for_review(pairing)
    scores = Scorekeeper(record.start, record.adjudication, USUAL_RULE)
    turns, saved = list(record.turns()), 0
    for entries in turns:
        saved += bool(scores.settled)
        for entry in () if scores.settled else entries:
            scores.play(entry.action, entry.rolls)
    wrong = bool(saved) and scores.settled != winners
    return {"turns": len(turns), "saved": saved, "settled": bool(saved), "wrong": wrong}


def main() -> None:
    given = arguments(__doc__, games=120).parse_args()
    everything = []
    for title, (players, apart) in GROUPS.items():
        everything += (
            games := run_all(play_on, pairings(players, apart, given.games), given.journal)
        )
        _show(title, games)
    _show("All", everything)


def _show(title: str, games: list[dict[str, Any]]) -> None:
    turns, saved, settled, wrong = (sum(game[key] for game in games) for key in games[0])
    most = wilson(wrong, settled)[1] if settled else 1
    print(
        f"{title}: {settled} of {len(games)} settled, {wrong} wrongly (at most {most:.1%}), "
        f"{saved / turns:.1%} of the turns saved",
        flush=True,
    )


if __name__ == "__main__":
    main()
