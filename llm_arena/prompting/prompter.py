"""Everything that a model is told, rendered by one pack from one player's View."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from types import SimpleNamespace

from llm_arena.game.messages import Menu, ToolSpec
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.calls import CallResult
from llm_arena.game.turns.tools import schema
from llm_arena.game.turns.turn import Limits
from llm_arena.prompting.facts import GameFacts, event_facts, threat_facts
from llm_arena.prompting.menu import choices
from llm_arena.prompting.packs import Pack, PackError
from llm_arena.prompting.uncovered import Uncovered
from tactics_engine import View
from tactics_engine.events import Event

RECENT_TURNS = 3
# A turn's number, and what the player saw just before it and in it.
PastTurn = tuple[int, Sequence[Event]]


class Prompter:
    """Words the system prompt, the tools, each turn's message and each call's result."""

    def __init__(
        self,
        pack: Pack,
        limits: Limits | None,
        adjudication: Adjudication,
        memory: str = "notes",
        corrections: Sequence[Pack] = (),
        symmetry: str | None = None,
        *,
        text_calls: bool = False,
    ) -> None:
        """`limits` is None for a person, who is then told nothing of replies and their limits.

        Where the pack fails to render a message, the first of the `corrections` that can does so.
        `symmetry` is the whole board's, which players are told of although no View shows it.
        """
        self._pack, self._corrections = pack, corrections
        self._limits = limits
        self._memory = memory
        self._adjudication = adjudication
        self._symmetry = symmetry
        self._text_calls = text_calls

    def system(self, view: View) -> str:
        return self._render("system", view, GameFacts(view))

    def tools(self, view: View) -> tuple[ToolSpec, ...]:
        names = view.rules.tools
        texts = self._render_each("tool", view, GameFacts(view), [{"tool": n} for n in names])
        return tuple(
            ToolSpec(name, text, schema(name, view.rules))
            for name, text in zip(names, texts, strict=True)
        )

    def with_tools(self, view: View, system: str, tools: Sequence[ToolSpec]) -> str:
        """A system prompt that lists the tools, for a model that writes its calls as text."""
        if not (self._text_calls and tools):
            return system
        listed = [SimpleNamespace(**vars(t), arguments=json.dumps(t.parameters)) for t in tools]
        text = self._render("text_calls", view, GameFacts(view), tools=listed)
        return system if text in system else f"{system}\n\n{text}".lstrip()

    def tool(self, view: View, name: str) -> str:
        return self._render("tool", view, GameFacts(view), tool=name)

    def turn(
        self,
        view: View,
        news: Iterable[Event],
        notes: str = "",
        stopped_by: str | None = None,
        past: Sequence[PastTurn] = (),
        unread: Iterable[Event] = (),
    ) -> str:
        """The turn message. The memory setting decides how much it has of `notes` and `past`."""
        recent = past[-RECENT_TURNS:] if self._memory == "recent" else ()
        return self._render(
            "turn",
            view,
            GameFacts(view),
            events=event_facts(view, news),
            unread=event_facts(view, unread),
            recent=[
                SimpleNamespace(turn=turn + 1, events=event_facts(view, events))
                for turn, events in recent
            ],
            notes="" if self._memory == "none" else notes,
            stopped_by=stopped_by,
            calls_left=self._limits.calls(view) if self._limits else None,
        )

    def results(
        self,
        view: View,
        results: Sequence[CallResult],
        *,
        before: View | None = None,
        fault: str | None = None,
        surprised: bool = False,
        calls_left: int | None = None,
    ) -> list[str]:
        """The text of each result of one reply.

        `view` is the one after the whole reply, and `before` the one that it was written for.
        `calls_left` is None once the turn is over.
        """
        game = GameFacts(view)
        events = [event for result in results for event in result.events]
        uncovered = Uncovered(before or view, view, events)
        each = [
            {
                "tool": result.call.tool,
                "arguments": result.call.values,
                "status": result.status,
                "code": result.code,
                "facts": result.facts,
                "events": event_facts(view, result.events),
                "forecast": result.forecast,
                **threat_facts(view, result.threats),
                "fault": fault,
                "last": index == len(results),
                "surprised": surprised,
                "uncovered": uncovered,
                "calls_left": calls_left,
            }
            for index, result in enumerate(results, 1)
        ]
        return self._render_each("result", view, game, each)

    def nudge(self, view: View, fault: str) -> str:
        return self._render("nudge", view, GameFacts(view), fault=fault)

    def menu(self, view: View) -> Menu:
        game = GameFacts(view)
        legal = choices(view, game)
        texts = self._render_each("choice", view, game, [{"choice": each} for each in legal])
        calls = {text: each.call for text, each in zip(texts, legal, strict=True)}
        if len(calls) < len(legal):
            raise PackError(f"{self._pack.name}/choice.jinja gives two calls the same words.")
        return Menu(self._render("question", view, game, choices=legal), calls)

    def agent(self, view: View, part: str, **variables: object) -> str:
        return self._render("agent", view, GameFacts(view), part=part, **variables)

    def checkup(self, view: View) -> tuple[str, str]:
        """A short system prompt, and a message that asks for one call."""
        game = GameFacts(view)
        system, user = (self._render("checkup", view, game, role=r) for r in ("system", "user"))
        return self.with_tools(view, system, self.tools(view)), user

    def _render(self, template: str, view: View, game: GameFacts, **variables: object) -> str:
        return self._render_each(template, view, game, [variables])[0]

    def _render_each(
        self, template: str, view: View, game: GameFacts, each: Sequence[Mapping[str, object]]
    ) -> list[str]:
        """A text for each set of variables. Together, they take one trip to a pack's sandbox."""
        if self._corrections and len(each) > 1:  # each may need another pack
            return [self._render(template, view, game, **variables) for variables in each]
        whole = [{**self._variables(view, game), **variables} for variables in each]
        *earlier, last = self._pack, *self._corrections
        for pack in earlier:
            with suppress(PackError):
                return _texts(pack, template, whole)
        return _texts(last, template, whole)

    def _variables(self, view: View, game: GameFacts) -> dict[str, object]:
        """What every template is given."""
        return {
            "rules": view.rules,
            "limits": self._limits,
            "adjudication": self._adjudication,
            "memory": self._memory,
            "symmetry": self._symmetry,
            "game": game,
        }

    def system_block(self, view: View, block: str) -> str:
        """One named block of the system prompt, or "" if this game's prompt leaves it out."""
        return self._pack.render_block("system", block, **self._variables(view, GameFacts(view)))


def _texts(pack: Pack, template: str, each: Sequence[dict[str, object]]) -> list[str]:
    texts = list(pack.render_each(template, each))
    if not all(texts):  # providers reject an empty message
        raise PackError(f"{pack.name}/{template}.jinja rendered no text.")
    return texts
