"""Which fingerprints in a set of games belong to one entrant.

A model has a fingerprint for each set of mechanics, and one more in records without a lineage.
"""

from collections import defaultdict
from collections.abc import Sequence

from llm_arena.records.summary import Summary


def identify(games: Sequence[Summary]) -> dict[tuple[str, str], str]:
    """For each game's fingerprint and player's, a digest that is the same for the same entrant.

    That is its classic fingerprint, unless the games have it with two wordings of one variant. Each
    of those is then an entrant of its own.
    """
    seen = {
        (game.fingerprint, player.fingerprint, player.lineage)
        for game in games
        for player in game.players
    }
    traced = [(game, player, lineage) for game, player, lineage in seen if lineage]
    variants = {game: lineage.variant for game, _, lineage in traced}
    classics = {lineage.whole: lineage.classic for _, _, lineage in traced}
    twins = {(lineage.whole, lineage.variant): player for _, player, lineage in traced}
    found: dict[tuple[str, str], tuple[str, str, str]] = {}
    wordings: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for game, player, lineage in seen:
        if lineage:
            classic, variant, wording = lineage.classic, lineage.variant, player
        else:
            classic, variant = classics.get(player, player), variants.get(game, game)
            wording = twins.get((player, variant), player) if variant else classic
        found[game, player] = classic, variant, wording
        wordings[classic, variant].add(wording)
    return {
        key: wording if len(wordings[classic, variant]) > 1 else classic
        for key, (classic, variant, wording) in found.items()
    }
