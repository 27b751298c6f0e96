"""Telling whether a person learned something under fog from a move that was then taken back."""

from collections.abc import Iterable

from tactics_engine import Action, SeededDice, State, apply


def was_scouted(start: State, seed: int, actions: Iterable[Action]) -> bool:
    """Whether any cancel hid again what its move had shown. Plays the actions on `start`."""
    dice = SeededDice(seed)
    for action in actions:
        seat = start.mover
        before = start.knowledge[seat]
        apply(start, action, dice)
        after = start.knowledge[seat]
        hidden = before.visible & ~after.visible | before.spotted & ~after.spotted
        if action.kind == "cancel" and hidden:
            return True
    return False
