"""`rate`, `positions`, `puzzles` and `compare`."""

from contextlib import nullcontext
from typing import Annotated

import typer
from rich.progress import track

from llm_arena.cli import completion, options
from llm_arena.cli.tournaments import start_run
from llm_arena.positions.making import DEFAULT_POSITIONS, choose_positions
from llm_arena.schedule.experiments import (
    DEFAULT_MARGIN,
    DEFAULT_PUZZLES,
    are_alike,
    comparison_plan,
    position_plan,
    puzzle_plan,
    told_apart,
)
from llm_arena.schedule.positions import Position, frozen_positions
from llm_arena.schedule.settings import UNTUNED_SEED
from llm_arena.terminal.console import console
from llm_arena.terminal.leaderboard import show_warnings
from llm_arena.tournament.prepare import check_new_run, prepare_plan, prepare_rating

_Seed = Annotated[int, typer.Option(help="Another seed gives other maps, positions or puzzles.")]
_Players = Annotated[
    list[str],
    typer.Argument(metavar="PLAYER", autocompletion=completion.players, help=options.PLAYER_FORMS),
]
_Limit = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="Give up rather than spend more.")
]


def rate(
    player: Annotated[
        str,
        typer.Argument(
            metavar="PLAYER", autocompletion=completion.players, help=options.PLAYER_FORMS
        ),
    ],
    margin: Annotated[
        float,
        typer.Option(metavar="POINTS", help="Stop once the interval is this near either way."),
    ] = DEFAULT_MARGIN,
    budget: _Limit = None,
    seed: _Seed = UNTUNED_SEED,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Find one player's rating, by games against the levels."""
    setup = prepare_rating(player, margin=margin, budget=budget, seed=seed, out=out)
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)


def positions(
    players: _Players,
    count: Annotated[
        int, typer.Option(metavar="N", help="How many positions.")
    ] = DEFAULT_POSITIONS,
    seed: _Seed = UNTUNED_SEED,
    budget: options.Budget = None,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Score players on single turns from real games."""
    check_new_run(out, budget)
    plan = position_plan(told_apart(players), positions_for(seed, count), seed=seed, budget=budget)
    setup = prepare_plan(plan, out)
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)


def positions_for(seed: int, how_many: int | None, first: int = 0) -> list[Position]:
    """The frozen positions of the default seed, or else fresh ones, with a progress bar."""
    chosen = choose_positions(seed, how_many, first)
    alerts, total = console(stderr=True), how_many or len(frozen_positions())
    shown = alerts.is_terminal and (seed != UNTUNED_SEED or total > len(frozen_positions()))
    return list(
        track(
            chosen,
            "Making positions",
            total - first,
            console=alerts,
            transient=True,
            disable=not shown,
        )
    )


def puzzles(
    players: _Players,
    count: Annotated[int, typer.Option(metavar="N", help="How many puzzles.")] = DEFAULT_PUZZLES,
    seed: _Seed = UNTUNED_SEED,
    budget: options.Budget = None,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Score players on one-turn puzzles."""
    check_new_run(out, budget)
    entrants = told_apart(players)
    with console(stderr=True).status("Making the puzzles"):
        setup = prepare_plan(puzzle_plan(entrants, how_many=count, seed=seed, budget=budget), out)
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)


def compare(
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="A B",
            autocompletion=completion.players,
            help=f"Two, or with --positions any number. Each is {options.PLAYER_FORMS}",
        ),
    ],
    against: Annotated[
        str | None,
        typer.Option(
            metavar="PLAYER",
            autocompletion=completion.players,
            help="Both play this one, on the same seeds.",
        ),
    ] = None,
    on_positions: Annotated[
        bool, typer.Option("--positions", help="All play the same single turns.")
    ] = False,
    on_puzzles: Annotated[
        bool, typer.Option("--puzzles", help="Both try the same puzzles.")
    ] = False,
    min_effect: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            help="The least gap that matters: 100 rating points head to head, 1 point of loss "
            "on positions, or else 10 percentage points.",
        ),
    ] = None,
    max_pairs: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Give up after 200 seeds, all the frozen positions, or 120 puzzles."
        ),
    ] = None,
    budget: _Limit = None,
    seed: _Seed = UNTUNED_SEED,
    map: options.Map = None,
    fog: options.Fog = None,
    max_turns: options.MaxTurns = None,
    settle: options.Settle = None,
    rules: options.Rules = None,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Play pairs of games until it is clear which is better."""
    from llm_arena.ratings.comparison import fewest_pairs  # NumPy is needed only now

    check_new_run(out, budget)
    given = {
        "maps": map and [map],
        "fog": fog,
        "max_turns": max_turns,
        "rules": rules,
        "settle": settle,
    }
    with nullcontext() if on_positions else console(stderr=True).status("Getting ready"):
        plan = comparison_plan(
            players, against=against, puzzles=on_puzzles, seed=seed, pairs=max_pairs, budget=budget,
            conditions={key: value for key, value in given.items() if value is not None},
            min_effect=min_effect, positions=positions_for if on_positions else None,
        )  # fmt: skip
    setup = prepare_plan(plan, out)
    if are_alike(plan):
        doubt = "The two packs gave the same prompts in every situation tried. Is the edit saved?"
        show_warnings(console(stderr=True), [doubt])
    if not dry_run and plan.blocks < (fewest := fewest_pairs(plan)):
        show_warnings(console(stderr=True), [f"A verdict takes at least {fewest} pairs."])
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)
