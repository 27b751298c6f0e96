"""`match`, `play`, `mcp` and `resume`."""

from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import completion, options
from llm_arena.cli.hosting import host, host_new
from llm_arena.cli.tournaments import host_tournament
from llm_arena.game.maps_and_rules import SMALL
from llm_arena.players.own import reference
from llm_arena.runs.kinds import run_of
from llm_arena.runs.match.amendments import Amendments, parse_moves
from llm_arena.runs.match.session import reopen
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.scheduling.prepare import is_run, prepare_resume
from llm_arena.support.errors import InputError

QUICK_GAME_TURNS = 12

_Seat = Annotated[int, typer.Option(metavar="N", help="The seat to take. Seat 1 moves first.")]
_Name = Annotated[str | None, typer.Option(help="That seat's name in the records.")]


def match(
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="PLAYER",
            autocompletion=completion.players,
            help=f"Two to four, each {options.PLAYER_FORMS}",
        ),
    ],
    map: options.Map = None,
    seed: options.Seed = None,
    fog: options.Fog = None,
    max_turns: options.MaxTurns = None,
    settle: options.Settle = False,
    rules: options.Rules = None,
    teams: options.Teams = None,
    budget: options.Budget = None,
    start_from: options.From = None,
    at: options.At = None,
    reveal: options.Reveal = False,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Play one game and record it."""
    header = set_up(
        players, map=map, seed=seed, fog=fog, max_turns=max_turns, rules=rules, teams=teams,
        budget=budget, start_from=start_from, at=at, reveal=reveal, settle=settle,
    )  # fmt: skip
    host_new(header, out, players, as_json=as_json)


def play(
    opponents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="OPPONENT",
            autocompletion=completion.players,
            help=f"The other players; bot:greedy if left out. Each is {options.PLAYER_FORMS}",
        ),
    ] = None,
    seat: _Seat = 1,
    name: _Name = None,
    map: options.Map = None,
    seed: options.Seed = None,
    fog: options.Fog = None,
    max_turns: options.MaxTurns = None,
    rules: options.Rules = None,
    teams: options.Teams = None,
    budget: options.Budget = None,
    start_from: options.From = None,
    at: options.At = None,
    reveal: options.Reveal = False,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Play a game yourself, full screen."""
    if start_from is None:
        map, max_turns = map or SMALL, QUICK_GAME_TURNS if max_turns is None else max_turns
    header = set_up(
        _seated("human", name, seat, opponents or ["bot:greedy"]), map=map, seed=seed, fog=fog,
        max_turns=max_turns, rules=rules, teams=teams, budget=budget, start_from=start_from, at=at,
        reveal=reveal,
    )  # fmt: skip
    host_new(header.model_copy(update={"full_screen": True}), out, opponents or (), as_json=as_json)


def mcp(
    opponents: Annotated[
        list[str],
        typer.Argument(
            metavar="OPPONENT",
            autocompletion=completion.players,
            help="Bots or models, as for `match`.",
        ),
    ],
    seat: _Seat = 1,
    name: _Name = None,
    map: options.Map = None,
    seed: options.Seed = None,
    fog: options.Fog = None,
    max_turns: options.MaxTurns = None,
    rules: options.Rules = None,
    teams: options.Teams = None,
    budget: options.Budget = None,
    out: options.Out = None,
) -> None:
    """Offer a seat to an agent, as an MCP server over stdio."""
    header = set_up(
        _seated("mcp", name, seat, opponents), map=map, seed=seed, fog=fog, max_turns=max_turns,
        rules=rules, teams=teams, budget=budget,
    )  # fmt: skip
    host_new(header, out, opponents, as_json=False)


def resume(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Its folder.")],
    budget: options.Budget = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Allow each request this long.")
    ] = None,
    max_pairs: Annotated[
        int | None, typer.Option(metavar="N", help="Let a comparison go on to so many pairs.")
    ] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Let a rating go on to that margin.")
    ] = None,
    forfeit: Annotated[
        bool, typer.Option("--forfeit", help="A player loses the games that it has stalled.")
    ] = False,
    base_url: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Follow a server that has moved. Repeatable."),
    ] = None,
    pack: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A corrected pack, for games stuck on a template."),
    ] = None,
    player: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE.py:NAME", help="The code of one of its players. Repeatable."),
    ] = None,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Continue a match or a run, with the rules and prompts it had."""
    amendments = Amendments(parse_moves(base_url or ()), pack)
    players = player or []
    if not all(map(reference, players)):
        raise InputError("--player takes FILE.py:NAME. The record holds the other players.")
    if is_run(folder):
        setup = prepare_resume(
            folder,
            budget=budget,
            timeout=timeout,
            own=players,
            amendments=amendments,
            forfeit=forfeit,
        )
        if max_pairs is not None:
            run_of(setup.plan).set_max_pairs(max_pairs)
        if margin is not None:
            run_of(setup.plan).set_margin(margin)
        setup.set_pace(concurrency, workers)
        host_tournament(setup, cluster=cluster, yes=yes, as_json=as_json)
        return
    if (max_pairs, margin, concurrency, workers, cluster) != (None,) * 5:
        raise InputError(
            f"{folder} is one match, which takes no --max-pairs, --margin, --concurrency, "
            "--workers or --cluster."
        )
    opened = reopen(
        folder,
        players=players,
        budget=budget,
        timeout=timeout,
        amendments=amendments,
        forfeit=forfeit,
        confirm=options.asking(yes),
    )
    host(opened, players, as_json=as_json)


def _seated(kind: str, name: str | None, seat: int, others: list[str]) -> list[str]:
    if not 1 <= seat <= len(others) + 1:
        raise InputError(f"--seat takes a number from 1 to {len(others) + 1}, not {seat}.")
    if name and "," in name:
        raise InputError("--name cannot hold a comma.")
    return [*others[: seat - 1], f"{kind},name={name}" if name else kind, *others[seat - 1 :]]
