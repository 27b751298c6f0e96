"""What a given turn is worth: the chance of winning once the enemy has searched for its reply.

This is apart from the search that finds turns, so a turn that it found is judged like any other.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from llm_arena.game.outcome import Adjudication, decide
from llm_arena.search.calibration import GUESSED, PROVEN, SEEN, Calibration, game_type
from llm_arena.search.history import History
from llm_arena.search.kernel.layout import LOGIT
from llm_arena.search.kernel.minimax import think
from llm_arena.search.turns import actions_of, workspace
from llm_arena.search.worlds import GuessedWorld, sample_worlds
from tactics_engine import Action, State, View, apply
from tactics_engine.actions import END_TURN
from tactics_engine.dice import MedianDice, stream
from tactics_engine.events import Died, Event, Seized
from tactics_engine.grid import distance, tiles_in
from tactics_engine.legality import check

_SEARCHES = 4  # for a reply: one in each world, or all in the same if nothing is hidden
_EFFORT_A_SEARCH = 6000  # at least, if there are several in one world


class Evaluation(NamedTuple):
    """The events are those that come about in most of the worlds."""

    chance: float
    log_odds: Sequence[float] = ()  # as each search found them, before calibration
    reply: Sequence[Event] = ()
    events: Sequence[Event] = ()  # of the turn itself
    replies: Sequence[Sequence[Event]] = ()  # all the reply's events, in each world
    reply_actions: Sequence[Action] = ()  # in the first world


def evaluate_turns(
    view: View,
    turns: Sequence[Sequence[Action]],
    effort: int,
    history: History,
    adjudication: Adjudication,
) -> list[Evaluation]:
    """Judge some ways to finish the turn, all against the same guesses at what fog hides."""
    worlds, found = sample_worlds(view, history, stream(0, "outlook"), _SEARCHES), {}
    calibration, share = GUESSED if view.position.fog else SEEN, effort // len(worlds)
    for turn in dict.fromkeys(map(tuple, turns)):
        afters = [_after(world, turn) for world in worlds]
        each = [
            evaluate_position(s, view.seat, share, adjudication, calibration) for s, _ in afters
        ]
        found[turn] = Evaluation(
            chance=fmean(one.chance for one in each),
            log_odds=[value for one in each for value in one.log_odds],
            reply=_in_most([one.reply for one in each]),
            events=_in_most([events for _, events in afters]),
            replies=[one.reply for one in each],
            reply_actions=each[0].reply_actions,
        )
    return [found[tuple(turn)] for turn in turns]


def _in_most(worlds: Sequence[Sequence[Event]]) -> list[Event]:
    """Deaths and captures are alike whoever brought them about."""

    def key(event: Event) -> object:
        if isinstance(event, Seized):
            return event.at, event.captured, event.unit.owner
        return event.unit if isinstance(event, Died) else event

    keyed = [{key(event): event for event in events} for events in worlds]
    counts = Counter(each for events in keyed for each in events)
    merged = {each: event for events in keyed for each, event in events.items()}
    return [event for each, event in merged.items() if 2 * counts[each] > len(worlds)]


def evaluate_position(
    state: State,
    seat: int,
    effort: int,
    adjudication: Adjudication,
    calibration: Mapping[str, Calibration] = SEEN,
) -> Evaluation:
    """For the seat that has just ended its turn, with nothing hidden from either side."""
    if state.result:
        winners = decide(state, adjudication, None).winners
        return Evaluation(float(seat in winners) if winners else 0.5)
    state = state.copy()
    state.fog, state.knowledge, state.undo = False, {}, None
    log_odds, reply = _search_reply(state, effort)
    constants = calibration[game_type(state)]
    chance = fmean(constants.chance(each, seat, state.turn) for each in log_odds)
    return Evaluation(chance, log_odds, _play(state, reply), reply_actions=reply)


def _search_reply(state: State, effort: int) -> tuple[list[float], list[Action]]:
    """The log-odds against the mover, by searches that each go on from the last, and its turn."""
    space, searches = workspace(), max(1, min(_SEARCHES, effort // _EFFORT_A_SEARCH))
    space.set_game(state)
    k, plan = space.k, space.k["best"]["plan"]
    units = space.pack(state, k["worlds"][0]["start"])
    k["world_count"], k["random"], plan["length"] = 1, state.turn, 0
    log_odds = [-think(k, max(1, effort // searches), True, 0) / LOGIT for _ in range(searches)]
    reply = actions_of(
        space, [unit.at for unit in units], plan["orders"][: plan["length"]].tolist()
    )
    return log_odds[-1:] if log_odds[-1] < -PROVEN else log_odds, reply


def _after(world: GuessedWorld, turn: Sequence[Action]) -> tuple[State, list[Event]]:
    """A world at the end of a turn. Its guessed units give way to the player's moves."""
    state, hidden, events = world.state.copy(), world.hidden, []
    for action in (*(each for each in turn if each != END_TURN), END_TURN):
        lifted = [state.units[tile] for tile in tiles_in(hidden)] if action.kind == "move" else []
        for unit in lifted:
            state.remove(unit)
        events += _play(state, [action])
        points = state.board.grid.points
        for unit in sorted(lifted, key=lambda unit: unit.tile in state.units):
            if unit.tile in state.units:
                free = tiles_in(state.board.walkable & ~sum(state.armies))
                tile = min(free, key=lambda tile: distance(points[tile], unit.at))
                hidden ^= 1 << unit.tile | 1 << tile
                unit = unit.moved(tile, points[tile], None)
            state.place(unit)
    return state, events


def _play(state: State, actions: Iterable[Action]) -> list[Event]:
    return [
        event
        for action in actions
        if not check(state, action)
        for event in apply(state, action, MedianDice())
    ]
