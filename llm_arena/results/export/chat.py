"""Turns as `messages` and `tools`. Each holds what its seat was told, or would have been."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from llm_arena.game.entries import ActionEntry, MessageEntry, PlayEntry
from llm_arena.game.journal import news
from llm_arena.game.messages import ToolCall
from llm_arena.game.turns.calls import accepted, to_call
from llm_arena.game.turns.prediction import Prediction
from llm_arena.game.turns.surprises import is_surprise, is_unforeseen
from llm_arena.game.turns.tools import parse
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.adapters import chat_format
from llm_arena.records.header import Header
from llm_arena.records.replay import play_recorded
from llm_arena.records.transcript import SeatTurn
from tactics_engine import Game

Message = dict[str, Any]
Example = dict[str, Any]


def examples(
    header: Header, turns: Sequence[SeatTurn], prompter: Prompter, wanted: Sequence[bool]
) -> Iterator[tuple[SeatTurn, Example]]:
    """The wanted turns as examples: a model's as recorded, the others' worded by `prompter`."""
    game = header.lead_in.game(header.opening())
    preambles: dict[int, tuple[str, list[Message]]] = {}
    forced_by = header.lead_in.forced_by
    for turn, is_wanted in zip(turns, wanted, strict=True):
        seat, actions = turn.seat, turn.of(ActionEntry)
        for said in (each for each in turn.of(MessageEntry) if each.role == "system"):
            preambles[seat] = said.text, chat_format.tools(said.tools or ())
        chosen = [entry for entry in actions if not entry.forced_by]
        messages: list[Message] = []
        if settings := header.players[seat - 1].settings:
            messages = _as_recorded(turn)
        # A model has no way to cancel a move, so a person's turn with one teaches it nothing.
        elif is_wanted and chosen and all(e.action.kind != "cancel" for e in chosen):
            view = game.view(seat)
            if seat not in preambles:
                preambles[seat] = prompter.system(view), chat_format.tools(prompter.tools(view))
            opening = prompter.turn(view, news(game, seat, forced_by))
            calls_left = header.limits.calls(view)
            messages = [_user(opening), *_as_if_asked(game, chosen, prompter, calls_left)]
            actions = actions[len(chosen) :]
        for entry in actions:
            play_recorded(game, entry)
            forced_by |= {entry.index: entry.forced_by} if entry.forced_by else {}
        while messages and messages[-1]["role"] != "assistant":  # an example ends on a reply
            messages.pop()
        if is_wanted and messages:
            system, offered = preambles[seat]
            if settings and settings.tools == "text":
                messages, offered = _as_text(messages), []
            messages.insert(0, {"role": "system", "content": system})
            yield turn, {"messages": messages, "tools": offered}


def _as_recorded(turn: SeatTurn) -> list[Message]:
    messages: list[Message] = []
    for entry in turn.entries:
        match entry:
            case PlayEntry(reply=reply):
                thinking = {"thinking": reply.thinking} if reply.thinking else {}
                messages.append(_assistant(reply.text, reply.calls) | thinking)
            case MessageEntry(role="system"):  # in mid-turn, a new protocol begins a conversation
                messages.clear()
            case MessageEntry(role="user"):
                messages.append(_user(entry.text))
            case MessageEntry(role="tool"):
                messages.append(chat_format.tool_result(entry.id or "", entry.text))
    return messages


def _as_text(messages: list[Message]) -> list[Message]:
    """As a model with `tools=text` had them: its calls are in its text, and results the user's."""
    sent: list[Message] = []
    for is_reply, group in groupby(messages, lambda each: each["role"] == "assistant"):
        if is_reply:
            sent += ({k: v for k, v in each.items() if k != "tool_calls"} for each in group)
        else:
            sent.append(_user("\n\n".join(each["content"] for each in group)))
    return sent


def _as_if_asked(
    game: Game, actions: Sequence[ActionEntry], prompter: Prompter, calls_left: int
) -> Iterator[Message]:
    """Play the actions. A reply holds all that could be ordered without seeing a result."""
    seat, done = game.state.mover, 0
    while done < len(actions):
        before = game.view(seat)
        prediction = Prediction(before)
        calls: list[ToolCall] = []
        results, upset = [], False
        while done < len(actions) and not upset:
            action, view = actions[done].action, game.view(seat)
            if not prediction.play(action) and calls:
                break
            call = to_call(view, action).model_copy(update={"id": f"call{done + 1:05}"})
            told = play_recorded(game, actions[done]).told[seat]
            calls.append(call)
            results.append(accepted(parse(call, view.rules.tools, view.rules), told))
            upset = any(is_unforeseen(event, view.rules) for event in told)
            done, calls_left = done + 1, calls_left - 1
        yield _assistant("", calls)
        if done < len(actions):
            surprised = any(is_surprise(event) for result in results for event in result.events)
            texts = prompter.results(
                game.view(seat),
                results,
                before=before,
                surprised=surprised,
                calls_left=max(0, calls_left),
            )
            for call, text in zip(calls, texts, strict=True):
                yield chat_format.tool_result(call.id, text)


def _user(text: str) -> Message:
    return {"role": "user", "content": text}


def _assistant(text: str, calls: Sequence[ToolCall]) -> Message:
    written = [chat_format.tool_call(call.id, call.name, call.arguments) for call in calls]
    return {"role": "assistant", "content": text} | ({"tool_calls": written} if calls else {})
