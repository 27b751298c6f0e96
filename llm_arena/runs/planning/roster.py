"""Who is in a tournament, and who meets whom."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb
from pathlib import Path

from llm_arena.players.kinds import kind_of
from llm_arena.players.own import OwnPlayer, reference
from llm_arena.players.spec import parse_player
from llm_arena.prompting.folders import pack_names
from llm_arena.providers.registry import server_of
from llm_arena.records.header import Entrant
from llm_arena.records.plans.plan import (
    MOST_ENTRANTS,
    GameConfig,
    Meeting,
    Mode,
    Plan,
    Side,
    Stage,
    check_size,
)
from llm_arena.runs.match.lineup import JUDGE_ENTRANT, resolve
from llm_arena.runs.planning.tournament_file import Competitor, Player
from llm_arena.support.errors import InputError


def resolve_player(player: Player, beside: Path = Path()) -> Entrant:
    """A tournament's entrant. A pack's path is read from the folder `beside`."""
    if isinstance(player, OwnPlayer) or reference(player):
        return resolve(player)
    spec = parse_player(player)
    if kind_of(spec.kind).is_guest:
        raise InputError(f"A tournament runs unattended, so it cannot seat {spec.kind} players.")
    if spec.prompt not in pack_names():
        spec = replace(spec, prompt=locate(spec.prompt, beside))
    return resolve(spec)


def told_apart(players: Sequence[Player], beside: Path = Path()) -> list[Entrant]:
    """The players as entrants. A shared name gets what differs added to it, or else a number."""
    entrants = [resolve_player(player, beside) for player in players]

    def traits(entrant: Entrant) -> dict[str, object]:
        settings = entrant.settings.affecting_play() if entrant.settings else {}
        return {"prompt": entrant.pack, "memory": "notes", **settings}

    def name(entrant: Entrant) -> str:
        namesakes = [traits(each) for each in entrants if each.name == entrant.name]
        own = traits(entrant).items()
        apart = [
            f"{k}={v}"
            for k, v in own
            if v not in (None, {}) and any(e.get(k) != v for e in namesakes)
        ]
        servers = {each.server for each in entrants if each.name == entrant.name}
        named = entrant.name_and_server if len(servers) > 1 else entrant.name
        return " ".join([named, *apart])

    names = [*map(name, entrants), JUDGE_ENTRANT.name]
    return [
        each.model_copy(update={"name": text if names.count(text) == 1 else f"{text} {number}"})
        for number, (each, text) in enumerate(zip(entrants, names, strict=False), 1)
    ]


def locate(name: str, beside: Path) -> str:
    """A path in a file is read from the file's own folder, if it is there."""
    return str(beside / name) if (beside / name).exists() else name


def own_players(competitors: Iterable[Competitor]) -> list[Player]:
    """The players among which any code of the user's is to be found."""
    members = (each if isinstance(each, list) else [each] for each in competitors)
    return [player for side in members for player in side]


def enter(entrants: list[Entrant], entrant: Entrant) -> int:
    """Add an entrant if it is new, and give its number."""
    entrant = _apart_from(entrants, entrant)
    for number, known in enumerate(entrants):
        if known.name == entrant.name:
            if known != entrant:
                raise InputError(
                    f"Two different players are called {entrant.name}. Tell them apart with name=."
                )
            return number
    if len(entrants) == MOST_ENTRANTS:
        raise InputError(f"A run may have {MOST_ENTRANTS} players. Split it in several.")
    entrants.append(entrant)
    return len(entrants) - 1


def _apart_from(entrants: Sequence[Entrant], entrant: Entrant) -> Entrant:
    """The entrant, with its server in its name if a namesake of it is on another."""
    namesake = next((each for each in entrants if each.name == entrant.name), entrant)
    if entrant.server and entrant.server != namesake.server:
        return entrant.model_copy(update={"name": entrant.name_and_server})
    return entrant


def enter_sides(
    entrants: list[Entrant], competitors: Sequence[Competitor], mode: Mode, beside: Path
) -> list[Side]:
    sides = []
    for competitor in competitors:
        if isinstance(competitor, list) and (mode != "2v2" or len(competitor) != 2):
            raise InputError('A list among the players is a pair of teammates, for mode = "2v2".')
        members = competitor if isinstance(competitor, list) else [competitor]
        side = tuple(sorted({enter(entrants, resolve_player(each, beside)) for each in members}))
        if side in sides:
            names = " + ".join(entrants[each].name for each in side)
            raise InputError(
                f"{names} is entered twice. Remove one, or give it a name= of its own."
            )
        sides.append(side)
    return sides


def round_robin(players: Sequence[Side], config: GameConfig) -> list[Meeting]:
    check_size(config, comb(len(players), config.sides))
    return list(combinations(players, config.sides))


def gauntlet(
    players: Sequence[Side], opponents: Sequence[Side], config: GameConfig
) -> list[Meeting]:
    others = config.sides - 1
    check_size(config, len(players) * comb(len(opponents), others))
    return [(player, *rest) for player in players for rest in combinations(opponents, others)]


def add_players(plan: Plan, players: Sequence[Player], *, bots_only: bool) -> list[Stage]:
    """Put in the plan the meetings that the players still lack. Gives the stages that they are in.

    A player that an earlier call added comes back with its stage, so that it can be continued.
    """
    newcomers = [(_enter_late(plan, resolve_player(player)),) for player in players]
    had = [meeting for stage in plan.stages for meeting in stage.meetings]
    field = plan.opponents or sorted({*newcomers, *(side for meeting in had for side in meeting)})
    if bots_only:
        field = [side for side in field if all(plan.entrants[n].traits.is_bot for n in side)]
    known = set(map(frozenset, had))
    fresh: dict[frozenset[Side], Meeting] = {}
    for newcomer in newcomers:
        others = [side for side in field if side != newcomer]
        if len(others) < plan.config.sides - 1:
            raise InputError("The tournament has too few bots to play against. Drop --bots-only.")
        for meeting in gauntlet([newcomer], others, plan.config):
            if frozenset(meeting) not in known:
                fresh.setdefault(frozenset(meeting), meeting)
    stages = [
        stage
        for stage in plan.stages[1:]
        if any(side in newcomers for meeting in stage.meetings for side in meeting[:1])
    ]
    if fresh:
        stages.append(Stage(meetings=list(fresh.values())))
        plan.stages.append(stages[-1])
    if not stages:
        raise InputError("There is nothing to add: those players are in the tournament already.")
    if plan.until_spent:  # more money must go to the newcomers, and not to more seeds for the rest
        plan.until_spent, plan.blocks = False, max(1, plan.stages[0].blocks)
    check_size(plan.config, len(had) + len(fresh), plan.blocks)
    return stages


def _enter_late(plan: Plan, entrant: Entrant) -> int:
    entrant = entrant.under(plan.config.ruleset)
    for number, known in enumerate(plan.entrants):
        if again := reentered(known, entrant):
            plan.entrants[number] = again
            return number
    return enter(plan.entrants, entrant)


def reentered(known: Entrant, entrant: Entrant) -> Entrant | None:
    """A run's entrant with another's address, key and price, or None if they are not the same."""
    now_at = known.server and known.settings and server_of(known.kind, known.settings)
    same = known.short_name == entrant.short_name and entrant.plays_as(known)
    if not same or entrant.server not in (known.server, now_at):
        return None
    identity = ("name", "server", "corrections", "fingerprint", "lineage")
    return entrant.model_copy(update={key: getattr(known, key) for key in identity})
