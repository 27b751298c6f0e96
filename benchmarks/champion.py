"""How the champion does against master, against itself with more effort, and against tricks."""

from statistics import fmean

from benchmarks.games import arguments, half_in_fog, pair_scores, percent, play_all, seconds_a_turn
from benchmarks.shirkers import RUSHES, SHIRKERS

MEETINGS = {
    "master": [("champion", "master")],
    "effort": [("champion*4", "champion")],
    "tricks": [("champion", name) for name in SHIRKERS | RUSHES],
}


def main() -> None:
    given = arguments(__doc__, list(MEETINGS), games=200).parse_args()
    print(f"{'':<30}{'score':<14}{'fog':<14}{'no fog':<14}{'first seat':<12}s a turn, longest")
    for meeting in MEETINGS[given.check]:
        played = play_all(half_in_fog(*meeting, given.games), given.journal)
        scores = pair_scores(played)
        cells = (
            f"{percent(each) if each else '':<14}" for each in (scores, scores[::2], scores[1::2])
        )
        print(
            f"{' v '.join(meeting):<30}{''.join(cells)}"
            f"{fmean(game.score(1) for game in played):<12.1%}"
            f"{seconds_a_turn(played):.3f} and {seconds_a_turn(played, second=True):.3f}, "
            f"{max(game.longest[index % 2] for index, game in enumerate(played)):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
