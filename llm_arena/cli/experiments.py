"""`rate`, `positions`, `puzzles` and `compare`."""

from typing import Annotated

import typer

from llm_arena.cli import completion, options
from llm_arena.cli.tournaments import start_run
from llm_arena.game.puzzles.making import DEFAULT_PUZZLES
from llm_arena.runs.kinds.comparison import SAME_PROMPTS, are_alike, comparison_plan
from llm_arena.runs.kinds.positions import position_plan
from llm_arena.runs.kinds.puzzles import puzzle_plan
from llm_arena.runs.kinds.rating import DEFAULT_MARGIN, rating_plan
from llm_arena.runs.planning.roster import told_apart
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.runs.positions.sets import DEFAULT_POSITIONS
from llm_arena.runs.scheduling.prepare import check_new_run, prepare_plan
from llm_arena.ui.terminal.console import console
from llm_arena.ui.terminal.leaderboard import show_warnings

_Seed = Annotated[int, typer.Option(help="Another seed gives other maps, positions or puzzles.")]
_PLAYER = typer.Argument(
    metavar="PLAYER", autocompletion=completion.players, help=options.PLAYER_FORMS
)


def rate(
    player: Annotated[str, _PLAYER],
    margin: Annotated[
        float, typer.Option(metavar="POINTS", help="Stop once the interval is this wide each way.")
    ] = DEFAULT_MARGIN,
    budget: Annotated[
        float | None, typer.Option(metavar="DOLLARS", help="Stop rather than spend more.")
    ] = None,
    seed: _Seed = UNTUNED_SEED,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Find one player's rating, by games against the levels."""
    check_new_run(out, budget)
    setup = prepare_plan(
        rating_plan(player, margin=margin, seed=seed, budget=budget), out, [player]
    )
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)


def positions(
    players: Annotated[list[str], _PLAYER],
    count: Annotated[int, typer.Option(metavar="N", help="How many.")] = DEFAULT_POSITIONS,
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
    entrants = told_apart(players)
    with console(stderr=True).status("Getting the positions ready"):
        setup = prepare_plan(
            position_plan(entrants, how_many=count, seed=seed, budget=budget), out, players
        )
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)


def puzzles(
    players: Annotated[list[str], _PLAYER],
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
        setup = prepare_plan(
            puzzle_plan(entrants, how_many=count, seed=seed, budget=budget), out, players
        )
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help=options.PLAYER_FORMS)],
    b: Annotated[str, typer.Argument(metavar="B", help="The player to compare it with.")],
    against: Annotated[
        str | None,
        typer.Option(
            metavar="PLAYER",
            autocompletion=completion.players,
            help="Both play this one, on the same seeds.",
        ),
    ] = None,
    on_positions: Annotated[
        bool, typer.Option("--positions", help="Both play the same single turns.")
    ] = False,
    on_puzzles: Annotated[
        bool, typer.Option("--puzzles", help="Both try the same puzzles.")
    ] = False,
    min_effect: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            help="The least gap that matters: 100 rating points head to head, 2 points of loss on "
            "positions, or else 10 percentage points.",
        ),
    ] = None,
    max_pairs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Give up after 200 seeds or positions, or 120 puzzles."),
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="DOLLARS", help="Give up rather than spend more.")
    ] = None,
    seed: _Seed = UNTUNED_SEED,
    map: options.Map = None,
    fog: options.Fog = None,
    max_turns: options.MaxTurns = None,
    settle: options.Settle = False,
    rules: options.Rules = None,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Play pairs of games until it is clear which is better."""
    check_new_run(out, budget)
    given = {"maps": map and [map], "fog": fog, "max_turns": max_turns, "rules": rules}
    given |= {"settle": settle or None}
    with console(stderr=True).status("Getting ready"):
        plan = comparison_plan(
            a, b, against=against, puzzles=on_puzzles, seed=seed, pairs=max_pairs, budget=budget,
            conditions=given, min_effect=min_effect, positions=on_positions,
        )  # fmt: skip
    setup = prepare_plan(plan, out, [a, b, *filter(None, [against])])
    if are_alike(plan):
        show_warnings(console(stderr=True), [SAME_PROMPTS])
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, as_json=as_json)
