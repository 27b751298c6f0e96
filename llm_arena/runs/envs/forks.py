"""Going on in a forked process, which has its parent's files and sockets but not its threads."""

import ctypes
import multiprocessing
import os
from collections.abc import Callable
from typing import Any, NoReturn, Self, TypeVar
from weakref import WeakKeyDictionary

from llm_arena.runs.spending.budget import Budget, Reservation
from llm_arena.support.errors import ErrorCode, InputError, PausedError

T = TypeVar("T")

_HANDLERS: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()


def after_fork(owner: T, handler: Callable[[T], None]) -> None:
    """Call `handler(owner)` in each process that is forked while the owner lives."""
    _HANDLERS[owner] = handler


def _call_handlers() -> None:
    for owner, handler in list(_HANDLERS.items()):
        handler(owner)


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=_call_handlers)


def abandon(*inherited: object) -> None:
    """Keep these from ever being finalised, even as Python exits.

    Closing them would release the parent's locks and connections, or wait for a thread of its.
    """
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


class SharedBudget(Budget):
    """A cap that also holds over its copies, and the processes that are forked from this one."""

    def __init__(self, dollars: float) -> None:
        super().__init__(dollars)
        self._cap = dollars
        self._claimed = multiprocessing.Value("d", 0.0)  # charged or reserved, by any of them

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        shared = object.__new__(type(self))
        Budget.__init__(shared, self._cap)
        shared._cap, shared._claimed = self._cap, self._claimed
        return shared

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "An Env with a budget cannot be pickled, since each copy could spend it all. Use "
            "copy.deepcopy or a forked process, which share the budget."
        )

    async def reserve(self, block: int, worst_case: float, tier: str = "") -> Reservation:
        with self._claimed.get_lock():
            claimed = self._claimed.value
            if self.charged + worst_case <= self._cap < claimed + worst_case:
                raise PausedError(
                    ErrorCode.BUDGET,
                    f"The budget of ${self._cap:g} is reached: ${claimed:.4f} is spent or held by "
                    f"all the processes and copies that share it, and the next request could cost "
                    f"${worst_case:.4f}.",
                )
            self._claimed.value += worst_case
        try:
            return await super().reserve(block, worst_case, tier)
        except PausedError:
            self._claim(-worst_case)
            raise

    def settle(self, reservation: Reservation, charged: float, paid: float) -> None:
        self._claim(charged - reservation.worst_case)
        super().settle(reservation, charged, paid)

    def _claim(self, dollars: float) -> None:
        with self._claimed.get_lock():
            self._claimed.value += dollars
