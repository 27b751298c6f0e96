"""What is on screen while a match is played: all of it for a spectator, less for a player."""

import time
from itertools import groupby

from rich.console import Console
from rich.status import Status
from rich.text import Text

from llm_arena.game.entries import (
    ActionEntry,
    EndEntry,
    Entry,
    FailureEntry,
    FaultEntry,
    ReplyEntry,
    RequestEntry,
    ResultEntry,
    TurnEntry,
    WarningEntry,
)
from llm_arena.runs.match.session import MatchSession
from llm_arena.support.text import capital, count, dollars, plain, spaced
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.story import tell
from llm_arena.ui.terminal import board
from tactics_engine import Game
from tactics_engine.ruleset import CLASSIC


class _Waiting:
    """A spinner's text, with the seconds since it was set."""

    def __init__(self, text: str) -> None:
        self._text, self._since = text, time.monotonic()

    def __rich__(self) -> Text:
        return Text(f"{self._text} ({time.monotonic() - self._since:.0f} s)")


class Narrator:
    """Narrates a match. A game among bots is over at once, so only its last board is shown."""

    def __init__(self, out: Console, alerts: Console, *, quiet: bool) -> None:
        self._out, self._quiet = out, quiet
        # On one screen they share a console, or an alert would be written over the spinner.
        self._alerts = out if out.is_terminal and alerts.is_terminal and not quiet else alerts
        self._status: Status | None = None
        self._introduced = False

    def _wait(self, text: str) -> None:
        if self._status is None:
            self._status = (self._alerts if self._quiet else self._out).status("")
            self._status.start()
        self._status.update(_Waiting(text))

    def close(self) -> None:
        if self._status:
            self._status.stop()

    def __call__(self, match: MatchSession, entry: Entry) -> None:
        names = match.header.shown_names
        match entry:
            case RequestEntry():
                self._wait(f"Waiting for {names[entry.seat - 1]}")
            case FailureEntry() if entry.wait is not None:
                name, retry = names[entry.seat - 1], f"trying again in {entry.wait:.1f} s"
                self._alerts.print(f"{name}: {plain(entry.detail)}; {retry}.", style="yellow")
                self._wait(f"Waiting to ask {name} again")
            case WarningEntry():
                warning = f"Warning: {names[entry.seat - 1]}: {plain(entry.text)}."
                self._alerts.print(warning, style="yellow")
            case _ if not self._quiet:
                self._narrate(match, entry)

    def _narrate(self, match: MatchSession, entry: Entry) -> None:
        game, players = match.loop.game, match.header.players
        if not self._introduced:
            self._introduce(match)
        if isinstance(entry, EndEntry):
            self._out.print()
            self._out.print(board.draw(game.state))
        if not any(player.settings for player in players):
            return
        match entry:
            case TurnEntry():
                name = plain(players[entry.seat - 1].name)
                title = f"\nTurn {entry.turn + 1} of {game.state.max_turns}: {name}"
                self._out.print(title, style=f"bold {board.SEAT_COLOURS[entry.seat]}")
            case ResultEntry(status="refused"):
                self._out.print(f"  refused: {entry.code}", style="yellow")
            case FaultEntry():
                self._out.print(f"  fault: {entry.kind}", style="yellow")
            case ActionEntry():
                self._tell(game, entry.forced_by)
                if entry.action.kind == "end_turn" and players[entry.seat - 1].settings:
                    self._close_turn(match, entry.seat)
                if game.steps[-1].joint_from:
                    self._tell_round(game)

    def _introduce(self, match: MatchSession) -> None:
        self._introduced = True
        header, state = match.header, match.loop.game.state
        for seat, player in enumerate(header.players, 1):
            note = f" ({plain(player.model)}, limited to legal calls)" if player.constrained else ""
            self._out.print(
                f"Player {seat}: {plain(player.name)}{note}", style=board.SEAT_COLOURS[seat]
            )
        fog = "fog of war" if state.fog else "no fog"
        rules = "" if state.rules.name == CLASSIC.name else f", {plain(state.rules.name)} rules"
        self._out.print(f"Map {plain(header.map)}, seed {header.seed}{rules}, {fog}.")
        self._out.print("\n".join(board.legend(state)), style="grey50")
        if state.fog and any(player.settings for player in header.players):
            self._out.print("Shaded tiles are out of the model's sight.", style="grey50")

    def _tell(self, game: Game, forced_by: str | None) -> None:
        step, scene = game.steps[-1], Scene(game.state)
        told = [] if step.joint_from else tell(step.events, scene)
        if forced_by:
            told.insert(0, f"Turn ended: {spaced(forced_by)}.")
        if told:
            self._out.print(f"  {' '.join(told)}")

    def _tell_round(self, game: Game) -> None:
        """What the latest step set off for all players, a phase at a time."""
        step, scene = game.steps[-1], Scene(game.state)
        self._out.print(f"\nTurn {step.turn + 1}: all players", style="bold")
        for phase, stages in groupby(step.joint_stages(), lambda stage: stage.phase):
            events = [event for stage in stages for event in stage.events]
            if told := " ".join(tell(events, scene, scene.full_title)):
                self._out.print(f"  {capital(phase)}: {told}" if phase else f"  {told}")

    def _close_turn(self, match: MatchSession, seat: int) -> None:
        game, spent = match.loop.game, match.ledger.latest
        if not (game.state.result or game.steps[-1].joint_from):
            self._out.print(board.draw(game.state, game.view(seat).visible))
        if spent.requests:
            total = match.ledger.players[seat].cost
            cost = f", {dollars(spent.cost)} ({dollars(total)} so far)" if total else ""
            tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
            summary = f"  {count(spent.requests, 'request')}, {tokens}, {spent.seconds:.1f} s{cost}"
            self._out.print(summary, style="grey50")


class Meter:
    """Follows a match's requests, and keeps nothing that a model wrote."""

    def __init__(self) -> None:
        self.thinker: str | None = None
        self.trouble = ""  # why the request is being tried again
        self.cost = ""  # of the match so far; empty until a model has replied
        self._since = 0.0

    @property
    def seconds(self) -> float:
        """How long the model's turn has lasted."""
        return time.monotonic() - self._since

    def __call__(self, match: MatchSession, entry: Entry) -> None:
        match entry:
            case TurnEntry() | EndEntry():
                self.thinker, self.trouble = None, ""
            case RequestEntry() if self.thinker is None:
                self.thinker = plain(match.header.players[entry.seat - 1].name)
                self._since = time.monotonic()
            case FailureEntry() if entry.wait is not None:
                self.trouble = f"{spaced(entry.kind)}, retry in {entry.wait:.0f} s"
            case ReplyEntry():
                self.trouble = ""
        self.count_cost(match)

    def count_cost(self, match: MatchSession) -> None:
        tallies = match.ledger.players.values()
        if any(tally.requests for tally in tallies):
            known = sum(tally.known_cost for tally in tallies)
            partly = f"over {dollars(known)}" if known else "cost unknown"
            self.cost = partly if any(tally.cost is None for tally in tallies) else dollars(known)
