"""The ways a command can stop short. Each message names the cause and any cure."""


class ArenaError(Exception):
    exit_status = 2


class InputError(ArenaError):
    """A player, map, option or file cannot be used. Nothing has been spent or overwritten."""


class MismatchError(ArenaError):
    """A record differs from what playing it again gives."""

    exit_status = 1


class PausedError(ArenaError):
    """The game cannot go on now, through no player's fault. It can be resumed."""

    exit_status = 3


class InputWarning(UserWarning):
    """What was asked for can be played, but is unlikely to be what was meant."""
