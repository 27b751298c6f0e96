"""A recorded game as plain lines, for pipes and screen readers."""

from collections.abc import Iterator

from llm_arena.ui.replay import captions
from llm_arena.ui.replay.moments import Review
from llm_arena.ui.replay.naming import Namer
from llm_arena.ui.replay.scene import SPECTATOR, Scene
from llm_arena.ui.replay.timeline import Timeline
from llm_arena.ui.replay.variations import variations


def list_moments(review: Review) -> Iterator[str]:
    timeline, namer = Timeline(review), Namer(review)
    if captions.teams(review):
        yield captions.title(review)
    if goal := captions.goal(review):
        yield goal
    for stop in timeline.stops:
        moment = stop.moment
        if stop.is_opening:
            who = f"player {moment.seat}, {review.names[moment.seat - 1]}"
            yield f"Turn {moment.turn + 1}, {who if moment.seat else 'all players'}"
            continue
        aliases = namer.aliases([moment.label], moment.seat, SPECTATOR)
        notes = "".join(f" ({note})" for note in (aliases, moment.verdict) if note)
        call = f"{stop.number:>6} {moment.label}{notes}."
        yield " ".join([call, *moment.story(Scene(moment.state))])
    yield captions.ending(review)
    for each in variations(review, timeline, timeline.turns[0]):
        if each.kind == "solution":
            yield f"A solution: {'; '.join(call.label for call in each.calls)}."
