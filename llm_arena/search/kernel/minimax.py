"""The search: the turn that is worth most after the enemy's best reply.

Turns are too many to list, so both sides search by simulated annealing, in rounds. In each round
the enemy looks for a refutation of the best turn so far, in every world. The mover then looks for
a turn that does better against all the refutations found, and against the policy's own reply.
"""

from llm_arena.search.kernel.annealing import anneal, slack
from llm_arena.search.kernel.evaluation import WON, evaluate
from llm_arena.search.kernel.jit import compiled, entry_point, inlined
from llm_arena.search.kernel.layout import (
    LOGIT,
    MAX_LINES,
    MAX_REPLIES,
    NONE,
    FoundTurn,
    Kernel,
    Plan,
    World,
)
from llm_arena.search.kernel.plans import begin, complete, copy_plan, fingerprint, follow, vary
from llm_arena.search.kernel.rules import end_turn

_LOST = -2 * WON
_EFFORT_A_START, _MOST_STARTS = 10_000, 4
_EFFORT_A_ROUND = 1500  # times the square of the number of rounds
_REPLIES_TRIED = 2  # the latest, on each new turn

# These are values.
_HEAT = 60
_MARGIN = 250  # by which a turn may look worse than the current one, and still be answered
_SUSPECT = LOGIT  # a gain
_UNTESTED = LOGIT // 2


@inlined
def _copy_line(k: Kernel, source: FoundTurn, to: FoundTurn) -> None:
    to.value, to.static, to.refuted = source.value, source.static, source.refuted
    for world in range(k.world_count):
        to.worst[world] = source.worst[world]
    copy_plan(source.plan, to.plan)


@inlined
def _play_in(k: Kernel, world: World, plan: Plan) -> None:
    """Leave in `k.after_turn` the position in which the enemy has to answer a plan."""
    begin(k, world.start, k.after_turn, k.discarded)
    follow(k, k.after_turn, plan, 0, k.discarded)
    end_turn(k, k.after_turn)


@compiled
def _answer(k: Kernel, world: World, reply: int) -> int:
    """The mover's value after one of a world's replies, or if that is NONE, the policy's."""
    s = k.after_reply
    begin(k, k.after_turn, s, k.discarded)
    if reply == NONE:
        complete(k, s, 0, k.discarded)
    else:
        follow(k, s, world.replies[reply], 0, k.discarded)
    end_turn(k, s)
    return evaluate(k, s, world.start.mover)


@inlined
def _blend(k: Kernel, static: int, replied: int) -> int:
    """The mean of the values before and after the reply, whose errors partly cancel."""
    return (static + replied) // (2 * k.world_count)


@inlined
def _settle(k: Kernel, line: FoundTurn) -> None:
    replied = 0
    for world in range(k.world_count):
        replied += line.worst[world]
    line.value = _blend(k, line.static, replied)


@inlined
def _harm(k: Kernel, line: FoundTurn) -> int:
    """What the replies take off a line's value."""
    return max(0, line.static // k.world_count - line.value)


@compiled
def _judge(k: Kernel, line: FoundTurn, rival: FoundTurn, bar: int) -> bool:
    """Work out a line's value, unless it looks like falling short of `bar`.

    `rival` is a like line that has been judged. It stands in for the worlds that are yet to come.
    """
    line.static = line.refuted = 0
    # The harder the rival has been refuted, the worse a line may look and still be better.
    margin = _MARGIN + 2 * _harm(k, rival)
    expected = 0
    for index in range(k.world_count):
        expected += rival.worst[index]
    for index in range(k.world_count):
        world = k.worlds[index]
        _play_in(k, world, line.plan)
        line.static += evaluate(k, k.after_turn, world.start.mover)
        static = line.static + rival.static * (k.world_count - 1 - index) // k.world_count
        if (static - rival.static) < (bar - rival.value - margin) * (index + 1):
            return False
        expected -= rival.worst[index]
        worst, known = WON, min(world.reply_count, _REPLIES_TRIED)
        for age in range(known + 1):
            reply = (world.reply_count - 1 - age) % MAX_REPLIES if age < known else NONE
            worst = min(worst, _answer(k, world, reply))
            lead = _blend(k, static, expected + worst) - rival.value
            if lead * k.world_count < (bar - rival.value) * (index + 1):
                return False
        line.worst[index] = worst
        expected += worst
    _settle(k, line)
    return True


@compiled
def _refute(k: Kernel, line: FoundTurn, effort: int) -> None:
    """Search each world for the best reply to a line, and try that on all the lines."""
    line.refuted += 1
    for index in range(k.world_count):
        world = k.worlds[index]
        _play_in(k, world, line.plan)
        if k.after_turn.winner != NONE:
            continue
        worst = 2 * WON
        for reply in range(NONE, min(world.reply_count, MAX_REPLIES)):
            value = _answer(k, world, reply)
            if value < worst:
                worst = value
                copy_plan(k.discarded, k.reply)
        line.worst[index] = min(
            line.worst[index],
            -anneal(k, k.after_turn, k.reply, effort // k.world_count),
        )
        newest = world.reply_count % MAX_REPLIES
        copy_plan(k.reply, world.replies[newest])
        world.reply_count += 1
        for other in range(k.line_count):
            _play_in(k, world, k.lines[other].plan)
            k.lines[other].worst[index] = min(
                k.lines[other].worst[index], _answer(k, world, newest)
            )
    for other in range(k.line_count):
        _settle(k, k.lines[other])


@compiled
def _improve(k: Kernel, line: FoundTurn, effort: int) -> None:
    """Leave in `k.best` the best line found near this one, against the replies known so far."""
    current, candidate, start = k.current, k.candidate, k.worlds[0].start
    end = k.positions + effort
    heat = _HEAT + _harm(k, line) // 10  # from a line that loses, wander further
    _copy_line(k, line, current)
    _copy_line(k, line, k.best)
    begin(k, start, k.after_turn, k.discarded)
    follow(k, k.after_turn, line.plan, 0, k.discarded)
    known = fingerprint(k.after_turn)
    # A large gain may only have dodged the known replies, so it is put to the test at once.
    while k.positions < end and k.best.value < line.value + _SUSPECT:
        vary(k, start, current.plan, k.after_turn, candidate.plan)
        reached = fingerprint(k.after_turn)
        if reached == known:
            continue
        if _judge(k, candidate, current, current.value - slack(k, heat, end, effort)):
            known = reached
            _copy_line(k, candidate, current)
            if current.value > k.best.value:
                _copy_line(k, current, k.best)


@inlined
def _top(k: Kernel, doubt: int) -> int:
    """The best line, once `doubt` is taken off those that nobody has tried to refute."""
    top, most = 0, _LOST
    for index in range(k.line_count):
        value = k.lines[index].value - (0 if k.lines[index].refuted else doubt)
        if value > most:
            top, most = index, value
    return top


@inlined
def _add_line(k: Kernel, line: FoundTurn) -> None:
    place = k.line_count
    if place == MAX_LINES:
        place = 0
        for index in range(MAX_LINES):
            if k.lines[index].value < k.lines[place].value:
                place = index
    k.line_count = max(k.line_count, place + 1)
    _copy_line(k, line, k.lines[place])


@compiled
def _add_plan(k: Kernel, line: FoundTurn) -> None:
    k.current.value = k.current.static = 0
    for index in range(k.world_count):
        k.current.worst[index] = 0
    _judge(k, line, k.current, 4 * _LOST)
    _add_line(k, line)


@compiled
def _search(k: Kernel, effort: int, is_hinted: bool) -> None:
    start, end = k.worlds[0].start, k.positions + effort
    k.line_count = 0
    for index in range(k.world_count):
        k.worlds[index].reply_count = 0
    rounds, starts = 1, min(_MOST_STARTS, 1 + effort // _EFFORT_A_START)
    while (rounds + 1) ** 2 * _EFFORT_A_ROUND * k.world_count <= effort:
        rounds += 1
    if is_hinted:
        _add_plan(k, k.best)
    for _ in range(starts):
        anneal(k, start, k.best.plan, min(effort // 2, _EFFORT_A_START + effort // 6) // starts)
        _add_plan(k, k.best)
        if not k.best.plan.length or k.best.value >= WON:
            return
        begin(k, start, k.after_turn, k.best.plan)
        complete(k, k.after_turn, 16, k.best.plan)
    share = max(0, end - k.positions) * 3 // (3 * rounds + 1)
    while True:
        _refute(k, k.lines[_top(k, 0)], share // 3)
        left = end - k.positions - share // 3  # for the last line's refutation
        if left <= share // 8:
            break
        top = k.lines[_top(k, 0)]
        _improve(k, top, min(left, 2 * share // 3))
        if k.best.value > top.value:
            _add_line(k, k.best)
    _copy_line(k, k.lines[_top(k, _UNTESTED)], k.best)


@compiled
def _worth_of_odds(k: Kernel) -> int:
    """What the odds add to the value of `k.after_turn`. The search itself ignores them."""
    s, mover = k.after_reply, k.after_turn.mover
    begin(k, k.after_turn, s, k.discarded)
    end_turn(k, s)
    k.inputs.counts_odds = 1
    value = evaluate(k, s, mover)
    k.inputs.counts_odds = 0
    return value - evaluate(k, s, mover)


@entry_point
def think(k: Kernel, effort: int, replies: bool, temperature: int) -> int:
    """Search the turn of `k.worlds`, and return its value.

    `k.best.plan` has the orders to start from, and gets those found. `k.after_turn` gets the first
    world as they leave it.
    """
    start, plan = k.worlds[0].start, k.best.plan
    is_hinted = plan.length > 0
    begin(k, start, k.after_turn, k.reply)
    follow(k, k.after_turn, plan, temperature, k.reply)
    copy_plan(k.reply, plan)
    if replies:
        _search(k, effort, is_hinted)
    else:
        k.best.value = anneal(k, start, plan, effort)
    begin(k, start, k.after_turn, k.reply)
    follow(k, k.after_turn, plan, 0, k.reply)
    copy_plan(k.reply, plan)
    return k.best.value + _worth_of_odds(k)
