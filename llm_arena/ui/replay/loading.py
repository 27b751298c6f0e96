"""Opening a record for review. Every position is rebuilt by the engine, and checked."""

from pathlib import Path

from llm_arena.records.private import records_of, refuse_if_elsewhere
from llm_arena.records.replay import REPLAY, Replay, read_replay, still_being_played
from llm_arena.records.summary import summarise
from llm_arena.records.transcript import TRANSCRIPT, read_transcript
from llm_arena.results.analysis.caches import Habits, fullest, read_analyses, read_cache
from llm_arena.results.analysis.games import GameFile, Record
from llm_arena.results.analysis.habits import count_habits
from llm_arena.support.errors import MismatchError
from llm_arena.support.text import plain
from llm_arena.ui.replay.moments import Moment, Review, Spent
from llm_arena.ui.replay.seating import player_spec
from llm_arena.ui.replay.transcripts import review_transcript
from tactics_engine import Game
from tactics_engine.dice import LoadedDice


def load_review(path: Path) -> Review:
    """Open a match's folder, a transcript or a replay, ours or upstream's.

    Only a transcript has prompts, thinking and refused calls, so one beside the replay is used.
    """
    if path.is_dir():
        refuse_if_elsewhere(path)
        path = records_of(path)
        path = path / TRANSCRIPT if (path / TRANSCRIPT).exists() else path / REPLAY
    record = read_transcript(path) if path.suffix == ".jsonl" else read_replay(path)
    try:
        review = _from_replay(record) if isinstance(record, Replay) else review_transcript(record)
    except MismatchError as error:
        raise MismatchError(f"{path}: {error}") from error
    if path.name == REPLAY and path.with_name(TRANSCRIPT).exists():
        fuller = load_review(path.with_name(TRANSCRIPT))
        if fuller.start == review.start and _is_prefix(review, fuller):
            return fuller
    if isinstance(record, Replay):
        review.game = GameFile.of_replay(record)
    else:
        review.game = GameFile.of_summary(path, summarise(path, record.header, record.entries))
    cached = fullest(read_analyses(review.game))
    review.judgements = cached.turns if cached else []
    facts = review.game.read() if isinstance(record, Replay) else Record.of(record)
    counted = read_cache(review.game, Habits)
    seats = counted.seats if counted else count_habits(facts)
    review.habits = {seat: each.findings for seat, each in enumerate(seats, 1)}
    review.path, review.unjudgeable = path, facts.unjudgeable
    return review


def keep_secret(review: Review) -> None:
    if review.has_guests and review.outcome is None:
        raise still_being_played()


def _is_prefix(review: Review, fuller: Review) -> bool:
    """Whether the fuller record has the same actions. It may also hold moves taken back."""
    ours, theirs = (
        ((moment.step.action, moment.step.rolls) for moment in each.moments if moment.step)
        for each in (review, fuller)
    )
    return all(step in theirs for step in ours)


def _from_replay(replay: Replay) -> Review:
    numbers: dict[int, int] = {}  # upstream also numbers records that hold no action
    for number, played in enumerate(replay.positions()):
        numbers.setdefault(len(played.steps), number)
    seats, forced_by = played.start.seats, replay.forced_by
    review = Review(
        names=[plain(name) for name in replay.names(len(seats))],
        details=[""] * len(seats),
        seating=[player_spec(each.kind, each.model) for each in replay.head.players]
        if replay.head
        else [player_spec()] * len(seats),
        map=plain(replay.map_name),
        seed=replay.seed,
        adjudication=replay.adjudication,
        has_guests=replay.has_guests,
    )
    game, unspent = Game(played.start), (Spent(),) * len(seats)
    start = game.start
    review.moments.append(
        Moment(seat=start.mover, turn=start.turn, state=start, spent=unspent, status="start")
    )
    for index, recorded in enumerate(played.steps):
        ply, step = game.ply, game.play(recorded.action, LoadedDice(recorded.rolls))
        moment = Moment(
            seat=step.seat, turn=step.turn, state=game.state.copy(), spent=unspent, step=step
        )
        moment.played, moment.ply = numbers[index + 1], ply
        if index in forced_by:
            moment.status, moment.code = "forced", forced_by[index]
        review.moments.append(moment)
    review.name_calls()
    review.outcome = replay.outcome(game)
    return review
