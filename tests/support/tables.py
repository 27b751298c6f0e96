"""Games through the real match loop, with the provider replaced by a list of replies."""

import asyncio
import json
import tempfile
from contextlib import suppress
from itertools import count

from llm_arena.conversation import Reply, ToolCall
from llm_arena.errors import PausedError
from llm_arena.match.limits import Limits
from llm_arena.match.orchestrator import play_game
from llm_arena.match.outcome import Adjudication
from llm_arena.match.table import Table
from llm_arena.match.tools import TOOLS
from llm_arena.players.model import ModelPlayer
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.records.journal import Appender, Journal
from llm_arena.runs.tally import Ledger
from tactics_engine import Action
from tactics_engine.dice import MedianDice

PROMPTER = Prompter(load_pack("standard"), Limits(), Adjudication())
IDS = count()


def call(text):
    """`move W1 3 4` as a tool call."""
    name, *words = text.split()
    values = [int(word) if word.lstrip("-").isdigit() else word for word in words]
    arguments = dict(zip(TOOLS[name].model_fields, values or [""], strict=False))
    return ToolCall(id=f"c{next(IDS)}", name=name, arguments=json.dumps(arguments))


def reply(text, stop="complete"):
    """Calls with semicolons between them."""
    return Reply(stop=stop, calls=tuple(call(each) for each in text.split(";") if each.strip()))


class ScriptedLine:
    def __init__(self, replies):
        self.replies = [reply(each) if isinstance(each, str) else each for each in replies]
        self.requests = []

    async def ask(self, request, note):
        self.requests.append(request)
        if not self.replies:
            raise PausedError("the script is over")
        return self.replies.pop(0)


class Orders:
    """Plays one list of actions in each turn, and then ends it."""

    def __init__(self, *turns):
        self.turns = list(turns)

    async def play_turn(self, seat):
        for action in self.turns.pop(0) if self.turns else []:
            seat.act(action)
        if seat.to_move:
            seat.act(Action("end_turn"))


class Played:
    """The first seat gives these replies; the game stops when they run out."""

    def __init__(self, scene, *replies, others=None, limits=None):
        self.line, self.entries, self.outcome = ScriptedLine(replies), [], None
        limits = limits or Limits()
        model = ModelPlayer(Prompter(load_pack("standard"), limits, Adjudication()), self.line)
        players = [model, *(others or [Orders() for _ in scene.state.seats[1:]])]
        ledger = Ledger()
        with tempfile.TemporaryFile(buffering=0) as file, suppress(PausedError):
            journal = Journal(Appender(file))
            journal.listeners += [self.entries.append, ledger.hear]
            self.table = Table(scene.state, MedianDice(), journal)
            self.outcome = asyncio.run(play_game(self.table, players, limits, Adjudication()))
        self.requests, self.tally, self.state = (
            self.line.requests,
            ledger.players[1],
            self.table.game.state,
        )

    def of(self, kind):
        return [entry for entry in self.entries if entry["type"] == kind and entry.get("seat") == 1]

    @property
    def results(self):
        return [entry["code"] or entry["status"] for entry in self.of("result")]

    @property
    def forced(self):
        return [entry["forced_by"] for entry in self.of("action") if entry["forced_by"]]

    def said(self, role):
        return [entry["text"] for entry in self.of("message") if entry["role"] == role]
