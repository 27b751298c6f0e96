"""The positions in a replay, to play on from or to render prompts for."""

from collections.abc import Iterator
from pathlib import Path

from llm_arena.errors import InputError
from llm_arena.players.spec import GUESTS
from llm_arena.prompting.packs import Pack
from llm_arena.prompting.prompter import PastTurn, Prompter
from llm_arena.records.journal import TRANSCRIPT
from llm_arena.records.playback import is_ours, positions
from llm_arena.records.reading import read_json
from llm_arena.records.replay import REPLAY
from llm_arena.runs.conditions import read_conditions
from tactics_engine import Game, View


class Recording:
    """A replay, ours or upstream's, opened for rendering with a pack."""

    def __init__(self, path: Path, pack: Pack, memory: str = "notes") -> None:
        if path.name == TRANSCRIPT:
            path = path.parent
        self.path = path / REPLAY if path.is_dir() else path
        self.data = read_json(self.path)
        self.conditions = conditions = read_conditions(self.path, self.data)
        self.prompter = Prompter(pack, conditions.limits, conditions.adjudication, memory)

    @property
    def map_name(self) -> str:
        if is_ours(self.data):
            return str(self.data.get("map") or "unnamed")
        return Path(str(self.data["game_info"].get("map_file") or "unnamed")).stem

    def keep_secret(self) -> None:
        listed = self.data.get("players") if is_ours(self.data) else None
        players = listed if isinstance(listed, list) else []
        kinds = [each.get("kind") for each in players if isinstance(each, dict)]
        if not self.data.get("result") and any(kind in GUESTS for kind in kinds):
            raise still_being_played()

    def games(self) -> Iterator[Game]:
        return positions(self.path, self.data)

    def game_before(self, action: int | None) -> Game:
        """None is for where an unfinished record stops."""
        for index, game in enumerate(self.games()):
            if index == action and not game.state.result:
                return game
        if action is None and not game.state.result:
            return game
        last = index - bool(game.state.result)
        problem = ", whose game is over" if action is None else f", not {action}"
        raise InputError(f"--at takes 0 to {last} for {self.path}{problem}.")

    def turn_message(self, game: Game) -> str:
        """With the news and the past turns that a model in that seat would have been given."""
        seat, since, past = game.state.mover, 0, list[PastTurn]()
        for index, step in enumerate(game.steps):
            passed = self.data["actions"][index : index + 1]
            forced = passed and passed[0].get("forced_by") == "nothing_to_do"
            if (step.seat, step.action.kind) == (seat, "end_turn") and not forced:
                seen = [event for each in game.steps[since:index] for event in each.told[seat]]
                since, past = index, [*past, PastTurn(step.turn, seen)]
        return self.prompter.turn(mover_view(game), game.told(seat, since), past=past)


def still_being_played() -> InputError:
    return InputError(
        "That game is still being played, and this would show what its players may not know. "
        "Finish it with `llm-arena resume`, or add --reveal."
    )


def mover_view(game: Game) -> View:
    return game.view(game.state.mover)
