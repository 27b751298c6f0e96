"""The loss of each attempt at a position. It is cached beside the attempt, as any analysis is."""

from collections.abc import Generator, Mapping
from functools import partial
from pathlib import Path

from llm_arena.analysis.caches import Judgements, read_cache, write_cache
from llm_arena.analysis.games import GameFile
from llm_arena.analysis.judgements import Judgement
from llm_arena.analysis.running import EFFORT
from llm_arena.analysis.stretches import played_turns
from llm_arena.errors import InputError, MismatchError
from llm_arena.processes import map_in_workers
from llm_arena.records.folder import GAMES
from llm_arena.records.summary import Summary
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.search import prepare_kernel

Judged = Mapping[str, Judgement | None]  # by the attempts' names; None for one that was forfeited


def judge_attempts(
    run: Path, attempts: Mapping[str, Summary], *, caches: bool = True
) -> Generator[tuple[str, Judgement | None], None, None]:
    """Judge the finished attempts. Without `caches`, none is trusted and none is written."""
    waiting = {}
    for name, summary in attempts.items():
        file = GameFile.of_summary(run / GAMES / name / TRANSCRIPT, summary)
        cached = read_cache(file, Judgements) if caches and summary.finished else None
        if cached and cached.effort == EFFORT:
            yield name, next(iter(cached.turns), None)
        elif summary.finished:
            waiting[name] = file
    if waiting:
        prepare_kernel()
    judged = map_in_workers(partial(_judge, caches), [*waiting.values()])
    for name, turns in zip(waiting, judged, strict=True):
        if isinstance(turns, InputError | MismatchError):
            raise turns
        yield name, next(iter(turns), None)


def _judge(keep: bool, file: GameFile) -> list[Judgement] | InputError | MismatchError:
    from llm_arena.analysis.judging import judge  # only the workers load Numba

    try:
        record = file.read()
        turns = [judge(each, EFFORT, record.adjudication) for each in played_turns(record)]
    except (InputError, MismatchError) as error:  # an executor would wrap it in a traceback
        return type(error)(f"{file.path}: {error}")
    if keep:
        write_cache(file, Judgements(effort=EFFORT, turns=turns))
    return turns
