"""Finding out whether a server that is taken to be free really is. A proxy may report costs."""

import asyncio
from collections.abc import Iterable


class FreePlayers:
    """What replies have shown of each player's server, by the player's name.

    No money is reserved for a free player. So until a reply has cost nothing, it may have only one
    request on its way: the probe.
    """

    def __init__(self) -> None:
        self.charging: set[str] = set()
        self._shown_free: set[str] = set()
        self._probes: dict[str, asyncio.Event] = {}

    def note(self, player: str, cost: float) -> None:
        (self.charging if cost else self._shown_free).add(player)

    def restore(self, costs: Iterable[tuple[str, float]]) -> None:
        """Learn from what each player has spent in recorded games."""
        self.charging.update(player for player, cost in costs if cost)

    async def probed(self, player: str) -> None:
        """Wait until the player has no probe on its way."""
        while probe := self._probes.get(player):
            await probe.wait()

    def begin_probe(self, player: str) -> bool:
        """Make the next request the probe, if one is needed. Gives whether it is."""
        if player not in self._shown_free:
            self._probes[player] = asyncio.Event()
        return player in self._probes

    def end_probe(self, player: str) -> None:
        self._probes.pop(player).set()
