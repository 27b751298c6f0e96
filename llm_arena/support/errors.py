"""The ways a command can stop short. The code is for programs, and the message for people."""

import errno
from enum import StrEnum, auto


class ErrorCode(StrEnum):
    """A pause that a provider causes has the kind of its failure for a code instead."""

    BAD_INPUT = auto()
    BAD_PACK = auto()
    MISMATCH = auto()
    BUDGET = auto()
    DISK = auto()
    INTERRUPTED = auto()
    PLAYER_ERROR = auto()  # in a bot, or in a user's own code
    WAITING = auto()  # for other games, which are paused
    WORKER_LOST = auto()
    MACHINE = auto()
    BUG = auto()


class ArenaError(Exception):
    """An error whose message names the cause and any cure."""

    code: str = ErrorCode.BUG
    exit_status = 2


class InputError(ArenaError):
    """A player, map, option or file cannot be used. Nothing has been spent or overwritten."""

    code = ErrorCode.BAD_INPUT


class UnwritableError(InputError):
    """A folder cannot take new records, as when its disk is full."""

    code = ErrorCode.DISK


class MismatchError(ArenaError):
    """A record differs from what playing it again gives."""

    code = ErrorCode.MISMATCH
    exit_status = 1


class MachineError(ArenaError):
    """This machine has run out of something, killed a worker, or cannot load the search."""

    code = ErrorCode.MACHINE


def machine_error(error: BaseException) -> MachineError | None:
    """What to tell the user, if an error is the machine's and not that of the code which met it."""
    if isinstance(error, MachineError):
        return error
    number = error.errno if isinstance(error, OSError) else None
    text = str(error) if isinstance(error, RuntimeError) else ""  # as PyTorch and threads fail
    no_memory = "out of memory" in text or "can't allocate memory" in text
    if isinstance(error, MemoryError) or number == errno.ENOMEM or no_memory:
        lacking = "memory"
    elif number in (errno.EMFILE, errno.ENFILE):
        lacking = "open files"
    elif number == errno.EAGAIN or text == "can't start new thread":
        lacking = "processes"
    else:
        return None
    return MachineError(f"This machine ran out of {lacking}. Free some, or use fewer workers.")


class PausedError(ArenaError):
    """The game cannot go on now, through no player's fault. It can be resumed."""

    exit_status = 3

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


class InputWarning(UserWarning):
    """What was asked for can be played, but is unlikely to be what was meant."""
