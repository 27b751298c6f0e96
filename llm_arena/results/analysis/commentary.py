"""The review of one turn or one game, in words."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

from llm_arena.results.analysis.judgements import Consequences, Judgement
from llm_arena.support.text import count, listed, plain, where
from tactics_engine.grid import distance

_LOSING = 25  # percent


def anchor(seat: int, turn: int, *, better: bool = False) -> str:
    """The end of a replay page's address, which opens it at that turn."""
    return f"#turn={turn + 1}&view={seat}{'&better=0' * better}"


def change(turn: Judgement) -> str:
    """As in `62% to 21%, with 38.2 points given away and 3 of bad luck`."""
    luck = f" and {abs(turn.luck):.0f} of {'good' if turn.luck > 0 else 'bad'} luck"
    return (
        f"{turn.before:.0f}% to {turn.after:.0f}%, with {turn.loss:.1f} points given away"
        f"{luck if abs(turn.luck) >= 1 else ''}"
    )


def explanation(turn: Judgement) -> str:
    """What the better turn would have changed, or "" if there is none."""
    if turn.better is None:
        return ""
    played, better = turn.better.instead_of, turn.better.consequences
    if better.wins:
        return "The better turn wins the game."
    if played.resigns:
        ending = "Its faults forfeited" if played.forfeits else "It resigned"
        return f"{ending} a game that was not yet lost."
    if played.loses_game and not better.loses_game:
        return "The turn played lets the enemy win at once, and the better turn does not."
    exposed, deeds = (
        _only("loses", played, better),
        _gains(better, played, ("kills", "captures", "seizes")),
    )
    is_plain = bool(exposed or deeds)
    deeds = deeds if is_plain else _placing(played, better)
    # Beside a kill or a loss, a mere change of recruit would be the search's taste.
    if len(better.buys) > len(played.buys) or not (
        is_plain or sorted(better.buys) == sorted(played.buys)
    ):
        deeds.append(f"buys {_purchases(better)} instead of {_purchases(played)}")
    forgone = "; ".join(_gains(played, better, ("killing", "capturing", "seizing")))
    prices = [f"gives up {forgone}"] if forgone else []
    if risked := _only("loses", better, played):
        prices.append(f"stands to lose {risked}")
    deeds = deeds or ["avoids that" if exposed else "chooses other targets"]
    sentences = [f"The turn played stands to lose {exposed}."] if exposed else []
    sentences.append(f"The better turn {'; '.join(deeds)}.")
    if prices:
        sentences.append(f"For that it {', and '.join(prices)}.")
    return " ".join(sentences)


def _only(field: str, one: Consequences, other: Consequences) -> str:
    return plain(
        listed([each for each in getattr(one, field) if each not in getattr(other, field)])
    )


def _gains(one: Consequences, other: Consequences, verbs: tuple[str, str, str]) -> list[str]:
    other = other.model_copy(update={"seizes": other.seizes + other.captures})
    gains = (_only(field, one, other) for field in ("kills", "captures", "seizes"))
    return [f"{verb} {what}" for verb, what in zip(verbs, gains, strict=True) if what]


def _placing(played: Consequences, better: Consequences) -> list[str]:
    """The two units that would have stood furthest from where they did."""
    gaps = {name: distance(at, played.places[name]) for name, at in better.places.items()}
    places = [
        f"{plain(name)} on {where(better.places[name])} rather than {where(played.places[name])}"
        for name in nlargest(2, gaps, gaps.__getitem__)
        if gaps[name]
    ]
    return [f"has {', and '.join(places)}"] if places else []


def _purchases(turn: Consequences) -> str:
    kinds = Counter(map(plain, turn.buys)).items()
    one = {name: f"{'an' if name[0] in 'AEIOU' else 'a'} {name}" for name, _ in kinds}
    return listed([one[name] if n == 1 else count(n, name) for name, n in kinds]) or "nothing"


def turning_point(turns: Sequence[Judgement], names: Sequence[str]) -> str:
    """When a game was lost on the true board, and what each side had given away by then."""
    if not turns or turns[-1].true_chance not in (0, 100):
        return ""
    loser = turns[-1].seat if turns[-1].true_chance == 0 else 3 - turns[-1].seat
    hopeful = [n for n, each in enumerate(turns) if each.true_chance_of(loser) >= _LOSING]
    decisive = turns[: max(hopeful, default=-1) + 2]
    own, others = ([t for t in decisive if (t.seat == loser) == is_own] for is_own in (True, False))
    words = (
        f"On the true board, {plain(names[loser - 1])} (player {loser}) stayed below {_LOSING}% "
        f"from turn {decisive[-1].turn + 1} on. By then it had given away "
        f"{count(round(sum(each.loss for each in own)), 'point')}"
    )
    if (worst := max(own, key=lambda each: each.loss, default=None)) and worst.label:
        words += f", the most in turn {worst.turn + 1}"
    return f"{words}, and its opponent {sum(each.loss for each in others):.0f}."
