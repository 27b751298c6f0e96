"""What our prompts cost in tokens, on the positions of upstream's recorded games.

    python -m benchmarks.tokens FOLDER_OF_UPSTREAM_REPLAYS

Tokens are `o200k_base`. For whole games, each recorded game is played again through the real turn
protocol, with its recorded actions standing in for a model's calls.
"""

import json
import sys
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from statistics import mean

from llm_arena.game.journal import news
from llm_arena.game.messages import Reply, Request, ToolCall
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.calls import to_call
from llm_arena.game.turns.turn import Limits
from llm_arena.game_loop import GameLoop
from llm_arena.prompting import tokens
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.adapters import chat_format
from llm_arena.records.replay import Replay, read_replay
from tactics_engine import Game, View
from tactics_engine.dice import LoadedDice

count_tokens = lru_cache(maxsize=4096)(tokens.count_tokens)


def prefix_tokens(prompter: Prompter, view: View) -> int:
    """The system prompt and the tools, as JSON in the Chat format."""
    request = Request(system=prompter.system(view), tools=prompter.tools(view), messages=())
    body = {"messages": chat_format.messages(request), "tools": chat_format.tools(request.tools)}
    return count_tokens(json.dumps(body))


def prompter_for(replay: Replay) -> Prompter:
    return Prompter(load_pack(DEFAULT_PACK), Limits(), replay.adjudication)


def turn_tokens(replay: Replay) -> list[tuple[int, int | None]]:
    """Our tokens for each turn of a game, and upstream's if the replay has been given them."""
    prompter, counts, latest = prompter_for(replay), [], None
    for action, game in zip(replay.data["actions"], replay.positions(), strict=False):
        seat, turn = game.state.mover, game.state.turn
        if (seat, turn) != latest:
            latest, theirs = (seat, turn), action.get("before", {}).get("upstream_prompt_tokens")
            message = prompter.turn(game.view(seat), news(game, seat, forced_by={}))
            counts.append((count_tokens(message), theirs))
    return counts


@dataclass
class Meter:
    """Repeats one seat's recorded calls and counts the input, with a perfect prefix cache."""

    turns: dict[int, deque[ToolCall]]
    batching: bool
    requests: int = 0
    tokens: int = 0
    cached: int = 0
    _previous: list[str] = field(default_factory=list)

    def answer(self, request: Request, turn: int) -> Reply:
        parts = [json.dumps(chat_format.tools(request.tools))]
        parts += map(json.dumps, chat_format.messages(request))
        shared = True
        for index, part in enumerate(parts):
            shared = shared and self._previous[index : index + 1] == [part]
            self.tokens += count_tokens(part)
            self.cached += count_tokens(part) * shared
        self._previous = parts
        self.requests += 1
        waiting = self.turns[turn]
        calls = [waiting.popleft() for _ in range(len(waiting) if self.batching else 1)]
        message: dict[str, object] = {"content": None, "tool_calls": [{} for _ in calls]}
        return Reply(calls=tuple(calls), raw={"choices": [{"message": message}]})


def meter_game(replay: Replay, batching: bool) -> list[Meter]:
    (played,) = deque(replay.positions(), maxlen=1)
    meters, again = [Meter({}, batching) for _ in played.state.seats], Game(played.start)
    for index, step in enumerate(played.steps):
        call = to_call(again.view(step.seat), step.action)
        waiting = meters[step.seat - 1].turns.setdefault(step.turn, deque())
        waiting.append(call.model_copy(update={"id": f"call{index:05}"}))
        again.play(step.action, LoadedDice(step.rolls))
    loop = GameLoop(
        played.start,
        LoadedDice(roll for step in played.steps for roll in step.rolls),
        lambda entry: None,
        limits=Limits(),
        adjudication=Adjudication(),
        prompters=dict.fromkeys(played.state.seats, prompter_for(replay)),
    )
    while seat := loop.advance():
        loop.step(meters[seat.number - 1].answer(loop.request, loop.game.state.turn))
    assert loop.game.state == played.state, f"{replay.path} did not play out as recorded"
    return meters


def main(folder: Path) -> None:
    replays = [read_replay(path) for path in sorted(folder.glob("*.json"))]
    if not replays:
        sys.exit(f"No replays are in {folder}.")
    turns = [pair for replay in replays for pair in turn_tokens(replay)]
    ours, recorded = mean(each for each, _ in turns), [each for _, each in turns if each]
    print(f"Turn message, mean of {len(turns):,} turns: {ours:,.0f} tokens")
    if len(recorded) == len(turns):
        theirs = mean(recorded)
        print(f"Upstream's on the same positions: {theirs:,.0f} ({theirs / ours:.2f} x ours)")
    prefix = max(prefix_tokens(prompter_for(r), r.game_before(0).view(1)) for r in replays)
    print(f"System prompt and tools: {prefix:,} tokens")
    print(f"\nOne player's whole game, mean of {len(replays)} games and both seats")
    print(f"{'':<16}{'requests':>9}{'a turn':>8}{'input':>12}{'cached':>12}{'not cached':>12}")
    for label, batching in (("whole turns", True), ("a call a reply", False)):
        meters = [meter for each in replays for meter in meter_game(each, batching)]
        requests = mean(meter.requests for meter in meters)
        tokens, cached = mean(m.tokens for m in meters), mean(m.cached for m in meters)
        per_turn = requests * len(meters) / len(turns)
        print(
            f"{label:<16}{requests:>9.1f}{per_turn:>8.2f}{tokens:>12,.0f}{cached:>12,.0f}"
            f"{tokens - cached:>12,.0f}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
