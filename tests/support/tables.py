"""Games through the real turn protocol, with a list of replies in place of a model."""

import json
from itertools import count

from llm_arena.game.messages import Reply, ToolCall
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.tools import TOOLS
from llm_arena.game.turns.turn import Limits
from llm_arena.game_loop import GameLoop
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.records.tally import Ledger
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


class Orders:
    """Plays one list of actions in each turn, and then ends it."""

    def __init__(self, *turns):
        self.turns = list(turns)

    def take_turn(self, seat):
        for action in self.turns.pop(0) if self.turns else []:
            seat.act(action)
        if seat.to_move:
            seat.act(Action("end_turn"))


class Played:
    """One seat gives these replies; the game stops when they run out."""

    def __init__(self, scene, *replies, others=None, limits=None, number=1):
        replies = [reply(each) if isinstance(each, str) else each for each in replies]
        others = others or [Orders() for _ in scene.state.seats[1:]]
        self.entries, self.requests, ledger, limits = [], [], Ledger(), limits or Limits()

        def write(entry):
            ledger.add(entry)
            self.entries.append(json.loads(json.dumps(entry.to_dict())))

        prompters = {number: Prompter(load_pack("standard"), limits, Adjudication())}
        loop = GameLoop(
            scene.state, MedianDice(), write, limits=limits, adjudication=Adjudication(),
            prompters=prompters,
        )  # fmt: skip
        while seat := loop.advance():
            if seat.number != number:
                others[seat.number - 1 - (seat.number > number)].take_turn(seat)
                continue
            self.requests.append(loop.request)
            if not replies:
                break
            loop.step(replies.pop(0))
        self.game, self.state, self.outcome = loop.game, loop.game.state, loop.outcome
        self.number, self.tally = number, ledger.players[number]

    def of(self, kind):
        return [
            entry
            for entry in self.entries
            if entry["type"] == kind and entry.get("seat") == self.number
        ]

    @property
    def results(self):
        return [entry["code"] or entry["status"] for entry in self.of("result")]

    @property
    def forced(self):
        return [entry["forced_by"] for entry in self.of("action") if entry["forced_by"]]

    def said(self, role):
        return [entry["text"] for entry in self.of("message") if entry["role"] == role]
