"""Finding the games to review, and reading what the review needs of one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from llm_arena.game.entries import ActionEntry, standing_actions
from llm_arena.game.journal import STALLED
from llm_arena.game.lead_in import NO_LEAD_IN, NOTHING_TO_DO, LeadIn
from llm_arena.game.outcome import Adjudication
from llm_arena.records.folder import ANALYSIS, HABITS
from llm_arena.records.private import refuse_if_elsewhere
from llm_arena.records.replay import REPLAY, Replay, read_replay
from llm_arena.records.summary import RESULT, Summary, summarise
from llm_arena.records.transcript import TRANSCRIPT, Transcript, has_begun, read_transcript
from llm_arena.results.ratings.board import Leaderboard
from llm_arena.results.ratings.gather import Found, Source, gather, record_folders
from llm_arena.results.ratings.rotations import block_of, label_entrants
from llm_arena.search import unmodelled
from llm_arena.support.errors import InputError
from llm_arena.support.text import count, fingerprint
from tactics_engine import State
from tactics_engine.actions import END_TURN

_CACHES = (ANALYSIS, HABITS, RESULT)
_NEVER_ADJUDICATED = Adjudication(lead_percent=10**9)  # as upstream's games are


@dataclass(frozen=True)
class Record:
    """The facts of a game that its review follows from."""

    start: State
    actions: Sequence[ActionEntry]
    adjudication: Adjudication
    lead_in: LeadIn = NO_LEAD_IN

    @classmethod
    def of(cls, transcript: Transcript) -> "Record":
        actions = standing_actions(transcript.of(ActionEntry))
        header = transcript.header
        return cls(header.opening(), actions, header.adjudication, header.lead_in)

    def turns(self) -> Iterator[list[ActionEntry]]:
        """The actions of each turn. A turn's place in this order is its ply."""
        ends = [n for n, entry in enumerate(self.actions, 1) if entry.action == END_TURN]
        bounds = pairwise(dict.fromkeys([0, *ends, len(self.actions)]))
        return (list(self.actions[first:end]) for first, end in bounds)

    @property
    def unjudgeable(self) -> str | None:
        """What keeps the search from judging its turns, if anything does."""
        return "a puzzle's goal" if self.adjudication.goal else unmodelled(self.start)


def is_played_turn(turn: Sequence[ActionEntry], after: State) -> bool:
    """Whether a turn is over and was the player's to play. `after` is the position that it left."""
    causes = [entry.forced_by for entry in turn]
    is_over = bool(after.result) or turn[-1].action == END_TURN
    return is_over and causes != [NOTHING_TO_DO] and STALLED not in causes


@dataclass(frozen=True)
class GameFile:
    """Where a game lies, and who played it."""

    path: Path  # a transcript, or a replay that has none
    id: str  # changes with its moves
    players: tuple[str, ...]
    board: tuple[str, str]  # games with the same are compared: in words, and as a digest
    summary: Summary | None = field(default=None, compare=False)  # a replay has none

    @classmethod
    def of_found(cls, found: Found) -> "GameFile":
        return cls.of_summary(found.folder / TRANSCRIPT, found.summary, found.labels)

    @classmethod
    def of_summary(cls, path: Path, summary: Summary, labels: Sequence[str] = ()) -> "GameFile":
        names = tuple(labels or (each.name for each in summary.players))
        board = summary.conditions, f"{summary.fingerprint} {summary.sides}"
        return cls(path, summary.id, names, board, summary)

    @classmethod
    def of_replay(cls, replay: Replay) -> "GameFile":
        start = next(replay.positions()).start
        digest = replay.head.fingerprint if replay.head else "upstream"
        board = f"{start.rules.name} rules", f"{digest} {[*map(list, start.sides)]}"
        return cls(replay.path, fingerprint(replay.data), (*replay.names(len(start.seats)),), board)

    @property
    def rules(self) -> str:
        """The name of its rule set."""
        return self.board[0].rpartition(" rules")[0]

    @property
    def pair_id(self) -> str:
        """The same for the games of one start and seed, whoever sat where."""
        game = self.summary
        return "p" + fingerprint([game.fingerprint, game.seed, game.start] if game else self.id)

    def beside(self, name: str, *, hidden: bool = False) -> Path:
        """The path of a file that belongs to this game, which may share its folder with others."""
        if self.path.name in (TRANSCRIPT, REPLAY):
            return self.path.with_name(name)
        return self.path.with_name(f"{'.' * hidden}{self.path.name}.{name}")

    def read(self) -> Record:
        if self.path.suffix == ".jsonl":
            return Record.of(read_transcript(self.path))
        replay = read_replay(self.path)
        *_, game = replay.positions()
        forced_by = replay.forced_by
        actions = [ActionEntry.of(n, step, forced_by.get(n)) for n, step in enumerate(game.steps)]
        adjudication = replay.adjudication if replay.head else _NEVER_ADJUDICATED
        return Record(game.start, actions, adjudication, replay.lead_in)


def games_of(sources: Sequence[Source]) -> list[GameFile]:
    """Each game once, with the leaderboard's names for its players."""
    found = [game for source in sources if not source.is_single_turns for game in source.games]
    label_entrants(found + [game for source in sources for game in source.withheld])
    # A copy that was made while the game was paused has another id, but began at the same time.
    copies = defaultdict(list)
    for game in found:
        copies[game.summary.began, block_of(game), game.labels].append(game)
    kept = [
        game
        for alike in copies.values()
        for game in [each for each in alike if each.summary.finished]
        or [max(alike, key=lambda each: each.summary.turns)]
    ]
    return [*{game.summary.id: GameFile.of_found(game) for game in kept}.values()]


def find_games(paths: Sequence[Path]) -> tuple[list[GameFile], list[str]]:
    """The games that the paths name or hold, and a note on any that are kept back."""
    folders, files = [], list[Path]()
    for path in paths:
        if path.name in (TRANSCRIPT, REPLAY) and path.is_file() and has_begun(path.parent):
            path = path.parent
        refuse_if_elsewhere(path)
        if not path.is_dir():
            files.append(path)
        elif any(record_folders(path)):
            folders.append(path)
        elif not (replays := [p for p in sorted(path.glob("[!.]*.json")) if p.name not in _CACHES]):
            raise InputError(f"No match, run or replay is in {path}.")
        else:
            files += replays
    sources = gather(folders, single_turns=True) if folders else []
    loose = [_loose_game(path) for path in files]
    games = {game.id: game for game in (*filter(None, loose), *games_of(sources))}
    secret = loose.count(None) + sum(len(source.withheld) for source in sources)
    if secret and not games:
        raise InputError(
            "That game is still being played, and a review would show what its players may not "
            "know. Finish it with `llm-arena resume`."
        )
    if not games:
        puzzles = any(source.is_single_turns for source in sources)
        raise InputError(
            "Puzzles and positions have a report of their own, and no review."
            if puzzles
            else "No game has begun there."
        )
    note = f"Left out: {count(secret, 'game')} that a person or agent has yet to finish."
    return [*games.values()], [note] if secret else []


def leaderboard_of(paths: Sequence[Path]) -> Leaderboard | None:
    """The ratings of the matches and runs under the paths, if there are any."""
    from llm_arena.results.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    folders = [path for path in paths if path.is_dir() and any(record_folders(path))]
    sources = (
        [each for each in gather(folders, single_turns=True) if not each.is_single_turns]
        if folders
        else []
    )
    return assemble(sources) if sources else None


def _loose_game(path: Path) -> GameFile | None:
    """None if a person or an agent has yet to finish it."""
    if path.suffix == ".jsonl":
        transcript = read_transcript(path)
        if transcript.header.has_guests and not transcript.finished:
            return None
        return GameFile.of_summary(path, summarise(path, transcript.header, transcript.entries))
    replay = read_replay(path)
    is_secret = replay.head and replay.has_guests and not replay.head.result
    return None if is_secret else GameFile.of_replay(replay)
