"""Telling whether a person learned something under fog from a move that was then taken back."""

from collections.abc import Iterable

from tactics_engine import Action, SeededDice, State, apply


def scouters(start: State, seed: int, actions: Iterable[Action]) -> list[int]:
    """The seats for which a cancel hid again what its move had shown. Plays on `start`."""
    dice, seats = SeededDice(seed), set()
    for action in actions:
        seat = start.mover
        before = start.knowledge[seat]
        apply(start, action, dice)
        after = start.knowledge[seat]
        hidden = before.visible & ~after.visible | before.spotted & ~after.spotted
        if action.kind == "cancel" and hidden:
            seats.add(seat)
    return sorted(seats)
