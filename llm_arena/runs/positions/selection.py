"""Finding, in games between bots, a turn that tells better players from worse.

None of the bots here is a level, so the levels are measured on positions not chosen for them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import sqrt
from random import Random
from statistics import fmean, median, variance

from llm_arena.game.maps_and_rules import DEFAULT_MAX_TURNS, GENERATED, seeded_map
from llm_arena.game.outcome import Adjudication
from llm_arena.players.bots import Strategy
from llm_arena.players.bots.champion import Champion, Skill
from llm_arena.records.plans.positions import Grade, StoredPosition, Theme
from llm_arena.results.analysis.judgements import LABELS, Better
from llm_arena.results.analysis.judging import judge, known_view
from llm_arena.results.analysis.running import EFFORT
from llm_arena.results.analysis.segments import PlayedTurn
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.runs.positions.trials import Trial, trials
from llm_arena.search import Style
from llm_arena.search.evaluating import evaluate_turns
from tactics_engine import Action, View, new_state
from tactics_engine.dice import pick, stream

Player = Callable[[Random], Strategy]

_FIRST_SEED = 10 * UNTUNED_SEED  # above the seeds of training, and of the usual runs
_GAMES = 2  # that are searched for one position
_ROUNDS = ((2, 8), (4, 3), (8, 1))  # the tries by each bot, and how many turns are then kept
_CHANCES = (40, 97)  # outside these there is little to give away
_QUICK = 4000  # positions in the search for a reply to a try
_NOISE_FLOOR = 10  # a variance, so that two tries that happen to agree prove little


class _BuysAtRandom(Champion):
    def next_action(self, view: View) -> Action:
        action = super().next_action(view)
        if action.kind != "create_unit":
            return action
        return action._replace(choice=pick(self._random, [*view.builds()]))


def _careless(temperature: int, forgets: int) -> Player:
    return partial(Champion, skill=Skill(1, Style(False, False, temperature), forgets))


def _searching(effort: int, *, replies: bool = True) -> Player:
    return partial(Champion, skill=Skill(effort, Style(replies=replies)))


_PLAIN, _SHORT, _FAIR = _careless(9, 1), _searching(250, replies=False), _searching(2000)
_DEEP = _searching(60_000)
_SOURCES = (_careless(18, 18), _careless(12, 9), _PLAIN, _SHORT, _FAIR)
# Each is to be told apart by a position, and has its weakest first.
_WEAK = (_careless(30, 30), _careless(18, 18), _PLAIN)
_MIDDLING = (_PLAIN, _SHORT, _FAIR)
_STRONG = (_searching(900), _searching(7000), _DEEP)
_BUYERS = (partial(_BuysAtRandom, skill=Skill(2000)), _FAIR)
_PANELS = (_MIDDLING, _STRONG, _WEAK, _STRONG, _MIDDLING) * 2 + (_STRONG, _BUYERS)
_GRADES: dict[Grade, Player] = {"easy": _SHORT, "medium": _searching(7000)}  # or else hard


@dataclass
class _Candidate:
    seed: int
    trial: Trial
    chances: dict[Player, list[float]] = field(default_factory=dict)

    def play(self, player: Player, tries: int) -> list[float]:
        """Let a bot try so many times more. Gives its chances after all its tries."""
        chances = self.chances.setdefault(player, [])
        for number in range(len(chances), len(chances) + tries):
            chances.append(_chance_after(self.attempt(player, number)))
        return chances

    def attempt(self, player: Player, number: int) -> PlayedTurn:
        return self.trial.attempt(player(stream(self.seed, f"try:{number}")))

    def discrimination(self, panel: Sequence[Player], tries: int) -> float:
        """The gap between the ends of a panel, over the scatter of one bot's tries."""
        chances = [self.play(player, tries) for player in panel]
        noise = fmean(map(variance, chances)) + _NOISE_FLOOR
        return (fmean(chances[-1]) - fmean(chances[0])) / sqrt(noise)


def find_position(seed: int, number: int) -> StoredPosition:
    """One of a seed's positions, by successive halving among the turns of some new games."""
    random, panel = stream(seed, f"position:{number}"), _PANELS[number % len(_PANELS)]
    candidates, games = list[_Candidate](), 0
    while games < _GAMES:
        found = list(
            _candidates(_FIRST_SEED + int(random.random() * 2**30), pick(random, _SOURCES))
        )
        candidates, games = candidates + found, games + bool(found)
    for tries, kept in _ROUNDS:
        candidates = sorted(candidates, key=lambda each: -each.discrimination(panel, tries))[:kept]
    return _describe(candidates[0], panel)


def _candidates(seed: int, player: Player) -> Iterator[_Candidate]:
    """A game's turns in which armies are in touch, the game is open, and fog decides little."""
    bots = [player(stream(seed, f"source:{seat}")) for seat in (1, 2)]
    start = new_state(seeded_map(GENERATED, seed, 2), fog=True, max_turns=DEFAULT_MAX_TURNS)
    for trial in trials(start, seed, bots):
        view = trial.game.view(trial.game.state.mover)
        if len(view.own_units) >= 5 and len(view.enemy_units) >= 2:
            turn = (candidate := _Candidate(seed, trial)).attempt(_FAIR, -1)
            if len(turn.segments) <= 2 and _CHANCES[0] < _chance_after(turn) < _CHANCES[1]:
                yield candidate


def _chance_after(turn: PlayedTurn) -> float:
    """A quick look, by what the player knew."""
    last = turn.segments[-1]
    view = known_view(last)
    return (
        100 * evaluate_turns(view, [last.actions], _QUICK, last.history, Adjudication())[0].chance
    )


def _describe(found: _Candidate, panel: Sequence[Player]) -> StoredPosition:
    state, failures = found.trial.game.state, found.chances[panel[0]]
    typical = sorted(range(len(failures)), key=failures.__getitem__)[len(failures) // 3]
    judged = judge(found.attempt(panel[0], typical), EFFORT, Adjudication())
    enough = median(found.play(_DEEP, 3)) - min(LABELS.values())
    grades = (grade for grade, bot in _GRADES.items() if median(found.play(bot, 3)) > enough)
    return StoredPosition(
        theme="purchase" if panel is _BUYERS else _theme(judged.better),
        grade=next(grades, "hard"),
        seat=state.mover,
        seed=found.seed,
        max_turns=DEFAULT_MAX_TURNS,
        map=seeded_map(GENERATED, found.seed, 2).to_csv(),
        actions=tuple(found.trial.actions),
    )


def _theme(better: Better | None) -> Theme:
    """What the best turn does that a typical poor one does not.

    A combination kills or captures more, a defence saves what the reply would take, restraint
    leaves a tempting attack alone, and a manoeuvre stands elsewhere.
    """
    if better is None:
        return "manoeuvre"
    best, poor = better.consequences, better.instead_of
    more = len(best.kills + best.captures) - len(poor.kills + poor.captures)
    saved = len(poor.loses) - len(best.loses)
    if poor.loses_game and not best.loses_game:
        return "defence"
    if best.wins or more > max(0, saved - 1):
        return "combination"
    return "restraint" if more < 0 else "defence" if saved > 0 else "manoeuvre"
