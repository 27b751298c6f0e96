"""`doctor`."""

import asyncio
from typing import Annotated

import typer

from llm_arena.runs.match.doctor import examine
from llm_arena.support.text import dollars, plain
from llm_arena.ui.terminal.console import console

_FINDINGS = {True: ("ok", "green"), False: ("FAILED", "red"), None: ("not known", "yellow")}


def doctor(
    player: Annotated[
        str, typer.Argument(metavar="PLAYER", help="A model player, as for `match`.")
    ],
) -> None:
    """Try a model's key and tool calling in two small requests."""
    checkup, out = asyncio.run(examine(player)), console()
    findings = {"key": checkup.key, "model": checkup.model, "tool calling": checkup.tools}
    for subject, finding in findings.items():
        word, colour = _FINDINGS[finding]
        out.print(f"{subject:<14}{word}", style=colour)
    if reply := checkup.reply:
        usage = reply.usage
        tokens = (
            f"{usage.input_tokens} tokens in, {usage.output_tokens} out" if usage else "no usage"
        )
        out.print(f"{'served':<14}{plain(reply.model or 'not named')}")
        out.print(f"{'request':<14}{reply.seconds:.1f} s, {tokens}, cost {dollars(reply.cost)}")
    if price := checkup.entrant.price:
        rates = price.tiers[0]
        out.print(f"{'price':<14}${rates.input:g} in, ${rates.output:g} out, for a million tokens")
    else:
        out.print(f"{'price':<14}unknown; price_in= and price_out= give one")
    if checkup.problem:
        out.print(plain(checkup.problem), style="red")
        raise typer.Exit(1)
