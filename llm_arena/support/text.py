"""Text and numbers for people to read."""

import json
from collections.abc import Sequence
from fractions import Fraction
from hashlib import sha256
from unicodedata import category

from tactics_engine.grid import Point

_JOINERS = "\u200c\u200d"  # parts of ordinary words and emoji
RAISED_DIGITS = " ¹²³⁴⁵⁶⁷⁸⁹"  # for heights, which must not run into the numbers beside them


def plain(text: object, *, keep: str = "") -> str:
    """Control characters, which could steer a terminal, are spelt out; those in `keep` stay."""
    whole = str(text)
    unusual = {c for c in set(whole) if not c.isprintable() and c not in keep + _JOINERS}
    return whole.translate({ord(c): ascii(c)[1:-1] for c in unusual if category(c) != "Zs"})


def fingerprint(value: object) -> str:
    """A short digest of JSON data."""
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:.2f}"


def where(point: Point) -> str:
    return f"({point[0]},{point[1]})"


def spaced(code: str) -> str:
    return code.replace("_", " ")


def capital(text: str) -> str:
    """Unlike `str.capitalize`, leaves the rest alone."""
    return text[:1].upper() + text[1:]


def listed(items: Sequence[str], most: int = 6) -> str:
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def abbreviated(names: Sequence[str], most: int) -> list[str]:
    """Names cut to `most` characters, each in a way that no other name could be cut to."""

    def cut(name: str) -> str:
        tail = (most - 1) // 2
        ends = [(name[: most - 1 - n], name[len(name) - n :]) for n in (tail, 0, most - 1)]
        others = [each for each in names if each != name]
        for head, end in ends:
            if not any(each.startswith(head) and each.endswith(end) for each in others):
                return f"{head}…{end}"
        middles = (name[start : start + most - 2] for start in range(len(name) - most + 2, 0, -1))
        telling = [part for part in middles if not any(part in each for each in others)]
        return f"…{telling[len(telling) // 2]}…" if telling else name

    return [name if len(name) <= most else cut(name) for name in names]


def percent(chance: Fraction, decimals: int = 0) -> str:
    """Only what is impossible reads 0%, and only what is certain 100%."""
    step, share = Fraction(1, 10**decimals), chance * 100
    if 0 < share < step or 100 - step < share < 100:
        edge = (
            f"<{float(step):.{decimals}f}" if share < step else f">{float(100 - step):.{decimals}f}"
        )
        return f"{edge}%"
    return f"{float(share):.{0 if share in (0, 100) else decimals}f}%"
