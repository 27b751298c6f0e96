"""The review of one turn, in words."""

from collections.abc import Callable
from heapq import nlargest

from llm_arena.results.analysis.consequences import some
from llm_arena.results.analysis.judgements import Better, Cause, Consequences, Judgement
from llm_arena.support.text import count, listed, plain, where
from tactics_engine.grid import distance

_WORTH_A_SENTENCE = 0.25  # a cause's share of the loss
_MOST_NAMED = 2  # units, each with its own killers


def anchor(seat: int, turn: int, *, better: bool = False, step: int | None = None) -> str:
    """The end of a replay page's address, which opens it at that turn, or a step in it."""
    place = "" if step is None else f"&step={step}"
    return f"#turn={turn + 1}&view={seat}{place}{'&better=0' * better}"


def change(turn: Judgement) -> str:
    """What the turn gave away, and what luck it had."""
    lost = count(round(turn.loss), "point") if round(turn.loss) else "none"
    words = f"by what it knew, it gave away {lost} of its chance of winning"
    if abs(turn.luck) >= 5:
        luck = "good luck" if turn.luck > 0 else "bad luck"
        words += f". Fog or dice then brought {luck}, worth {abs(turn.luck):.0f} points"
    return words


def explanation(turn: Judgement, cause: Cause | None = None) -> str:
    """What a costly turn allowed or missed, with `cause` first. Empty without a better turn."""
    if (better := turn.better or (turn.minor if cause else None)) is None:
        return ""
    played, best = better.instead_of, better.consequences
    if played.resigns:
        ending = "Its faults forfeited" if played.forfeits else "It resigned"
        return f"{ending} a game that was not yet lost."
    if best.wins:
        return "The better turn wins the game."
    if played.loses_game and not best.loses_game:
        faults = ["The turn played lets the enemy win at once, and the better turn does not."]
        return " ".join(faults + _real_reply(turn, better))
    causes = sorted(turn.causes, key=lambda each: -turn.causes[each])
    least = _WORTH_A_SENTENCE * turn.loss
    chief: list[Cause] = [each for each in causes if turn.causes[each] >= least and each != "other"]
    chief = [cause, *chief] if cause else chief
    if better.saves:
        chief.append("exposure")
    faults = [words for each in dict.fromkeys(chief) if (words := _FAULTS[each](better))]
    others = (_FAULTS[each](better) for each in (*causes, *_FAULTS))
    faults = faults or [next(filter(None, others), "The better turn gives its orders otherwise.")]
    return plain(" ".join(faults + _price(better) + _real_reply(turn, better)))


def shows(turn: Judgement, cause: Cause) -> bool:
    """Whether the turn's explanation has something to say of that cause."""
    better = turn.better or turn.minor
    if better is None:
        return False
    return better.instead_of.resigns or better.consequences.wins or bool(_FAULTS[cause](better))


def _only(field: str, one: Consequences, other: Consequences) -> list[str]:
    return [
        each for each in dict.fromkeys(getattr(one, field)) if each not in getattr(other, field)
    ]


def _exposure(better: Better) -> str:
    played, best = better.instead_of, better.consequences
    if units := [each for each in better.saves if each in played.killers]:
        fates = [
            f"{name} where {played.killers[name]} {_kill(played.killers[name])} it"
            for name in units[:_MOST_NAMED]
        ]
        more = f", and loses {listed(units[_MOST_NAMED:])} too" if units[_MOST_NAMED:] else ""
        return f"Left {', and '.join(fates)}{more}; the better turn {_refuge(better, units[0])}."
    if better.saves:
        return f"Let the enemy take {listed(better.saves)}, which the better turn prevents."
    spared = {name: hp - best.wounds.get(name, 0) for name, hp in played.wounds.items()}
    name = max(spared, key=spared.__getitem__, default="")
    if spared.get(name, 0) <= 0:
        return ""
    hurt = f"Left {name} where the reply takes {played.wounds[name]} HP from it"
    return f"{hurt}; the better turn {_refuge(better, name)}."


def _kill(killers: str) -> str:
    return "kills" if killers.startswith("a") and " and " not in killers else "kill"


def _refuge(better: Better, name: str) -> str:
    best = better.consequences
    if name not in best.places or best.places[name] == better.instead_of.places[name]:
        return f"protects {name}"
    place = (
        f"behind {best.behind[name]}" if name in best.behind else f"on {where(best.places[name])}"
    )
    return f"keeps {name} {place}"


def _attacks(better: Better) -> str:
    played, best = better.instead_of, better.consequences
    if kills := _only("kills", best, played):
        return f"Missed a kill: the better turn kills {listed(kills)}."
    if fallen := [each for each in _only("loses", played, best) if each not in better.saves]:
        return f"Lost {listed(fallen)} to a counterattack, which the better turn avoids."
    own, others = _only("attacks", played, best), _only("attacks", best, played)
    if own:
        instead = f"attacks {listed(others)} instead" if others else "holds back from that"
        return f"Attacked {listed(own)}; the better turn {instead}."
    if others:
        return f"Did not attack {listed(others)}, as the better turn does."
    if len(played.attacks) != len(best.attacks):
        made = count(len(played.attacks), "attack")
        return f"Made {made}, where the better turn makes {len(best.attacks)}."
    return ""


def _captures(better: Better) -> str:
    played, best = better.instead_of, better.consequences
    if taken := _only("captures", best, played):
        return f"Missed a capture: the better turn takes {listed(taken)}."
    if begun := [each for each in _only("seizes", best, played) if each not in played.captures]:
        return f"Did not seize {listed(begun)}, as the better turn does."
    if needless := [each for each in _only("seizes", played, best) if each not in best.captures]:
        return f"Spent an action on seizing {listed(needless)}, which the better turn leaves."
    return ""


def _purchases(better: Better) -> str:
    played, best = (sorted(each.buys) for each in (better.instead_of, better.consequences))
    if played == best:
        return ""
    return f"Bought {some(played) or 'nothing'}; the better turn buys {some(best) or 'nothing'}."


def _placing(better: Better) -> str:
    """The two units that would have stood furthest from where they did."""
    played, best = better.instead_of.places, better.consequences.places
    gaps = {name: distance(at, played[name]) for name, at in best.items()}
    places = [
        f"{name} on {where(best[name])} rather than {where(played[name])}"
        for name in nlargest(2, gaps, gaps.__getitem__)
        if gaps[name]
    ]
    return f"The better turn has {', and '.join(places)}." if places else ""


def _spells(better: Better) -> str:
    played, best = better.instead_of, better.consequences
    own, others = (
        _only("spells", *pair)[:_MOST_NAMED] for pair in ((played, best), (best, played))
    )
    if own:
        instead = f"uses {listed(others)} instead" if others else "saves that"
        return f"Used {listed(own)}; the better turn {instead}."
    return f"Did not use {listed(others)}, as the better turn does." if others else ""


def _other(better: Better) -> str:
    return " ".join(filter(None, (_placing(better), _spells(better))))


_FAULTS: dict[Cause, Callable[[Better], str]] = {
    "exposure": _exposure,
    "attacks": _attacks,
    "captures": _captures,
    "purchases": _purchases,
    "other": _other,
}


def _price(better: Better) -> list[str]:
    played, best = better.instead_of, better.consequences
    forgone = [
        f"{verb} {listed(what)}"
        for field, verb in (("kills", "killing"), ("captures", "capturing"))
        if (what := _only(field, played, best))
    ]
    prices = [f"gives up {' and '.join(forgone)}"] if forgone else []
    if risked := _only("loses", best, played):
        prices.append(f"stands to lose {listed(risked)}")
    return [f"In exchange, the better turn {', and '.join(prices)}."] if prices else []


def _real_reply(turn: Judgement, better: Better) -> list[str]:
    found = turn.reply.found if turn.reply else None
    verb = "found" if found else "missed"
    sentences = [] if found is None else [f"The opponent {verb} the punishing reply."]
    if set(turn.outcome.loses) - set(better.instead_of.loses) and (
        took := reply_took(turn.outcome)
    ):
        sentences.append(f"In the game, the reply {took}.")
    return sentences


def reply_took(outcome: Consequences) -> str:
    """As in `killed W1 with a hasted Warrior, and took the Tower at (1,2)`."""
    victims: dict[str, list[str]] = {}
    for name, killers in outcome.killers.items():
        victims.setdefault(killers, []).append(name)
    killed = [f"{listed(names)} with {killers}" for killers, names in victims.items()]
    deeds = [f"killed {', and '.join(killed)}"] if killed else []
    if outcome.structures_lost:
        deeds.append(f"took {listed(outcome.structures_lost)}")
    return ", and ".join(deeds)
