"""What the tactician buys under `orders`, and where it deploys."""

from math import isqrt
from random import Random

from llm_arena.players.bots.orders.skirmish import PARTS, Blow, mean_damages
from llm_arena.search.symmetry import mirrored
from tactics_engine import Action, Ruleset, View
from tactics_engine.board import HQ
from tactics_engine.dice import MedianDice, pick
from tactics_engine.grid import distance, steps_to
from tactics_engine.mechanics.orders.muster import DEPLOY, RECRUIT, Muster
from tactics_engine.step import perform

_DRAFTS = 6  # armies drawn at random, of which it buys the strongest


def recruits(view: View) -> list[str]:
    """The types of which a regiment can be bought now."""
    return [kind for tool, kind in view.type_actions() if tool == RECRUIT]


def shopping_list(view: View, random: Random) -> list[str]:
    """The regiments to buy with the points that are left, in an order that the rarities allow."""
    muster = view.rules.in_play[Muster.name]
    assert isinstance(muster, Muster)
    strengths = {k: muster.size(k) * _strength(view.rules, k) for k in view.rules.enabled_units}
    drafts = [_draft(view.copy(), random) for _ in range(_DRAFTS)]
    return max(drafts, key=lambda kinds: sum(strengths[kind] for kind in kinds))


def _draft(view: View, random: Random) -> list[str]:
    kinds = []
    while choices := recruits(view):
        kinds.append(pick(random, choices))
        perform(view.position, Action(RECRUIT, choice=kinds[-1]), MedianDice())
    return kinds


def _strength(rules: Ruleset, kind: str) -> int:
    """The root of a unit's damage times the blows that it lasts, as numbers count twice."""
    damages, stats = mean_damages(rules), rules.units[kind]
    dealt = sum(damages[Blow(kind, each, min(2, stats.far))] for each in rules.enabled_units)
    taken = sum(damages[Blow(each, kind, rules.units[each].near)] for each in rules.enabled_units)
    # Speed brings the first blow. Range helps less, and only a unit that can also fight up close.
    reach = 3 + stats.movement + (stats.near == 1 < stats.far)
    return reach * isqrt(PARTS**2 * dealt * stats.health // max(1, taken))


def deployment(view: View, random: Random) -> Action | None:
    """Deploy a regiment, if one is due: together and well forward, with the shooters behind."""
    sites = {kind: at for (tool, kind), at in view.type_actions().items() if tool == DEPLOY}
    if not sites:
        return None
    state, rules = view.position, view.rules
    kind = min(sites, key=lambda each: (rules.units[each].far, -rules.units[each].defence))
    board, holdings = mirrored(view)
    board = board.filled()
    theirs = sum(holdings[seat] for seat in state.foes(view.seat)) & board.masks[HQ]
    ahead = steps_to(board.grid, board.walkable, theirs)
    home = steps_to(board.grid, board.walkable, holdings[view.seat] & board.masks[HQ])
    prizes = board.structures & ~sum(holdings)
    army, enemies = view.own_units, view.enemy_units
    line = min((ahead[unit.tile] for unit in army), default=0) + (rules.units[kind].far > 1)

    def cost(at: tuple[int, int]) -> int:
        tile = board.grid.tiles[at]
        apart = min((distance(at, unit.at) for unit in army), default=0)
        exposed = any(distance(at, u.at) <= rules.units[u.kind].movement + 1 for u in enemies)
        # The way between the HQs is where the enemy must pass.
        place = 2 * abs(ahead[tile] - line) + home[tile] + ahead[tile] + 2 * apart
        return place + 4 * exposed - 4 * (prizes >> tile & 1) + int(3 * random.random())

    return Action(DEPLOY, target=min(sites[kind], key=cost), choice=kind)
