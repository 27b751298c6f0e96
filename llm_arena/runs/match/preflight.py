"""The checks made before anything is spent: of each player's key, host and prompt pack."""

from collections.abc import Callable

from llm_arena.game.entries import Status
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns import calls
from llm_arena.game.turns.calls import CallResult
from llm_arena.game.turns.tools import MALFORMED_CODES, TOOLS, ParsedCall, parse
from llm_arena.game.turns.turn import LIMIT_CODES, SKIP_CODES, Limits
from llm_arena.players.bots import BOTS, bot_stream
from llm_arena.prompting.folders import load_pack, pack_names
from llm_arena.prompting.packs import PackError
from llm_arena.prompting.prompter import Prompter
from llm_arena.prompting.variant_check import check_odds, check_variant
from llm_arena.providers.registry import api_of
from llm_arena.records.header import Entrant, Header
from llm_arena.runs.match.lineup import Connections
from llm_arena.support.errors import InputError
from tactics_engine import Game, Ruleset, SeededDice, State, View
from tactics_engine.refusals import Code

FAULTS = ("no_call", "cut_off", "declined", "malformed")
_ACTIONS = 150  # enough for a fight on most maps
_FACTS = {
    **dict.fromkeys(("width", "height", "limit", "cost", "gold", "movement", "turns"), 3),
    "distance": 3,
    "near": 1,
    "far": 2,
    "field": "x",
    "text": '"x"',
    "expected": "integer",
}


Confirm = Callable[[str], bool]


def refuse(question: str) -> bool:
    """The answer where there is nobody to ask."""
    return False


def check_destination(entrant: Entrant, source: str, confirm: Confirm) -> None:
    """Ask before a key goes where a file says. A stranger's file must not choose that."""
    settings = entrant.settings
    if settings is None:
        return
    question = api_of(entrant.kind).risk(entrant.model, settings)
    if question and not confirm(f"{source} asks to {question}. Allow that?"):
        raise InputError(f"{source} asks to {question}. To allow that, add --yes.")


def check_timeout(seconds: float | None) -> None:
    if seconds is not None and not seconds > 0:
        raise InputError(f"--timeout takes a number of seconds above 0, not {seconds}.")


def check_players(header: Header, connections: Connections) -> None:
    """Find every fault in a match's players that can be found without a request."""
    for entrant in header.players:
        entrant.traits.check(entrant, [header.opening()])
        entrant.traits.prepare(entrant)
        if entrant.settings:
            validate_pack(entrant, header.opening(), header.limits, header.adjudication)
        if entrant.is_model:
            connections.prepare(entrant, header.seed)


def validate_pack(
    entrant: Entrant, start: State, limits: Limits, adjudication: Adjudication
) -> None:
    """Render a user's pack in many situations, so that its errors show now. Raises PackError."""
    if entrant.pack in pack_names() and entrant.templates == load_pack(entrant.pack).sources:
        return
    prompter = entrant.prompter(limits, adjudication)
    check_variant(entrant.recorded_pack(), prompter, start)
    if start.odds:
        check_odds(entrant.recorded_pack(), prompter, start)
    sample_texts(prompter, start, constrained=entrant.constrained)
    if goal := adjudication.goal:
        view, silent = Game(start).view(1), entrant.prompter(limits, Adjudication())
        if prompter.turn(view, []) == silent.turn(view, []):
            raise PackError(f"{entrant.pack}/turn.jinja does not state a puzzle's goal, {goal!r}.")


def sample_texts(prompter: Prompter, start: State, *, constrained: bool = False) -> list[object]:
    """What the pack says at the start, in some play, in the last turn, and to every mistake."""
    game, texts = Game(start), list[object]()
    for view in map(game.view, start.seats):
        texts += (
            prompter.with_tools(view, prompter.system(view), tools := prompter.tools(view)),
            tools,
        )
    view = _play_on(prompter, game, texts)
    last = view.copy()
    last.position.turn = (start.max_turns or 1) - 1
    texts += (prompter.turn(last, [], "A note.", limit) for limit in LIMIT_CODES)
    texts += (prompter.nudge(view, fault) for fault in FAULTS)
    texts += [prompter.menu(view)] if constrained else []
    results = [sample_result(view, *verdict) for verdict in verdicts(start.rules)]
    results.append(calls.answer(view, ParsedCall("threats")))
    texts += prompter.results(view, results, surprised=True, calls_left=1)
    texts += prompter.results(
        last, [sample_result(view, "skipped", "unfinished_reply")], fault="cut_off"
    )
    return texts


def verdicts(rules: Ruleset) -> list[tuple[Status, str]]:
    """Each status other than success that a call can come to, with each of its codes."""
    own = (code for each in rules.mechanics for code in each.refusals)
    refusals = dict.fromkeys(map(str, (*Code, *own, *MALFORMED_CODES)))
    return [
        *(("refused", code) for code in refusals),
        *(("skipped", code) for code in SKIP_CODES),
        ("held", "react_first"),
    ]


def sample_result(view: View, status: Status, code: str) -> CallResult:
    """A call that came to that, with every field and fact that the verdict could bring."""
    unit, target = (view.name(u[0]) if u else "W1" for u in (view.own_units, view.enemy_units))
    values = {"unit": unit, "target": target, "x": 0, "y": 0, "unit_type": "W"}
    facts = dict(_FACTS)
    if code in MALFORMED_CODES:
        facts |= {"fields": list(TOOLS["move"].model_fields), "tools": list(view.rules.tools)}
    tool = "create_unit" if code in ("not_enough_gold", "not_your_building") else "forecast"
    return CallResult(ParsedCall(tool, values), status, code, facts)


def _play_on(prompter: Prompter, game: Game, texts: list[object]) -> View:
    """Render some play between bots. Gives the most crowded view at the start of a turn."""
    bots = {seat: BOTS["greedy"].strategy(bot_stream(0, seat)) for seat in game.state.seats}
    dice, worded, crowded = SeededDice(0), set(), game.view(game.state.mover)
    while not game.state.result and len(game.steps) < _ACTIONS:
        seat = game.state.mover
        view = game.view(seat)
        if not game.steps or game.steps[-1].action.kind == "end_turn":
            news = game.told(seat, since=max(0, len(game.steps) - 12))
            texts.append(
                prompter.turn(view, news, past=[(0, news)] if game.steps else [], unread=news)
            )
            crowded = max(view, crowded, key=lambda each: len(each.units))
        action = bots[seat].next_action(view)
        call = parse(calls.to_call(view, action), view.rules.tools, view.rules)
        results = []
        if action.kind == "attack" and action.source:
            where = dict(zip("xy", action.source, strict=True))
            results.append(calls.answer(view, ParsedCall("forecast", call.values | where)))
        told = game.play(action, dice).told[seat]
        results.append(calls.accepted(call, told))
        if (kinds := tuple(event.type for event in told)) not in worded:
            worded.add(kinds)
            texts += prompter.results(game.view(seat), results, before=view, calls_left=1)
    return crowded
