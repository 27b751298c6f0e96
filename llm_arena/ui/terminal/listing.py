"""A recorded game as plain lines, for pipes and screen readers."""

from collections.abc import Iterator

from llm_arena.ui.replay.moments import Review
from llm_arena.ui.replay.scene import Scene


def list_moments(review: Review) -> Iterator[str]:
    heading = None
    for step, moment in enumerate(review.moments[1:], 1):
        if heading != (heading := (moment.turn, moment.seat)):
            yield f"Turn {moment.turn + 1}, player {moment.seat}, {review.names[moment.seat - 1]}"
        verdict = f" ({moment.verdict})" if moment.verdict else ""
        yield " ".join([f"{step:>6} {moment.label}{verdict}.", *moment.story(Scene(moment.state))])
    yield review.headline
