"""Counting the work that a template does, so that no template can use much time or memory.

Work is counted in steps, roughly one for each character or node that is handled. An operation is
charged before it runs, from the sizes of its operands. No clock or memory gauge is read, so a
template gets the same verdict on every machine.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Sized
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cache
from itertools import chain, permutations
from types import MethodType, SimpleNamespace
from typing import Any

from jinja2 import Undefined
from jinja2.exceptions import SecurityError
from jinja2.runtime import LoopContext
from jinja2.utils import Namespace

MOST_STEPS = 3_000_000  # in one render, and more in a large game:
STEPS_A_TILE, STEPS_A_UNIT = 1_000, 20_000
# A render must also give text in return, so checking a record takes time in proportion to its size.
FREE_STEPS, STEPS_A_CHARACTER = 200_000, 1_000
MOST_SIZE = 500_000  # of one value
MOST_BITS = 2_048  # of one number
MOST_DEPTH = 50  # of calls and includes, and of lists in lists
CALL_STEPS = 20
_ITEM_SIZE = 4
_PERCENT_WIDTHS = re.compile(r"[%)][-#0 +]*+(\*|\d*)\.?(\*|\d*)")


class Meter:
    """The steps and the depth of one render. As a context manager, it goes one level deeper."""

    __slots__ = ("_depths", "depth", "most", "steps")

    def __init__(self, most: int) -> None:
        self.most = most
        self.steps = self.depth = 0
        self._depths: list[int] = []

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise SecurityError(f"its calls and includes nest more than {MOST_DEPTH} deep")

    def __enter__(self) -> None:
        self._depths.append(self.depth)
        self.descend()

    def __exit__(self, *error: object) -> None:
        self.depth = self._depths.pop()


_meter: ContextVar[Meter] = ContextVar("meter")
current_meter = _meter.get


def metered(render: Callable[[], str], *, tiles: int, units: int) -> str:
    """Run one render, for a game of that size, under the limits. Raises SecurityError."""
    _meter.set(meter := Meter(MOST_STEPS + STEPS_A_TILE * tiles + STEPS_A_UNIT * units))
    text = render()
    if meter.steps > (allowed := FREE_STEPS + STEPS_A_CHARACTER * len(text)):
        raise SecurityError(f"it takes more than {allowed:,} steps for {len(text):,} characters")
    return text


def spend(steps: int) -> bool:
    """Charge steps to this render. Gives True, so that it can stand in a loop's condition."""
    meter = current_meter()
    meter.steps += steps
    if meter.steps > meter.most:
        raise SecurityError(f"it takes more than {meter.most:,} steps")
    return True


def _within_size(size: int) -> int:
    if size > MOST_SIZE:
        raise SecurityError(f"it could make a text or list of more than {MOST_SIZE:,} characters")
    return size


def _within_bits(bits: int) -> int:
    if bits > MOST_BITS:
        raise SecurityError(f"it makes a number of more than {MOST_BITS:,} bits")
    return bits


def size_of(value: Any, depth: int = 0) -> int:
    """About how long a value is when printed, which also bounds comparing and hashing it.

    A part that a list holds twice counts twice. Raises SecurityError past the limits.
    """
    if type(value) is int and -1000 < value < 1000:
        return 1
    if isinstance(value, str):
        return _within_size(len(value))
    if depth > MOST_DEPTH:
        raise SecurityError(f"a value nests more than {MOST_DEPTH} deep")
    parts = _parts_or_size(value.__class__)(value)
    if isinstance(parts, int):
        return _within_size(parts)
    size = _ITEM_SIZE
    for part in parts:
        small = type(part) is int and 0 <= part < 1000  # saves a call for each coordinate
        size += _ITEM_SIZE + (1 if small else size_of(part, depth + 1))
        if size > MOST_SIZE:
            break
    return _within_size(size)


@cache
def _parts_or_size(kind: Any) -> Callable[[Any], Iterable[Any] | int]:
    if issubclass(kind, int | Fraction):
        return lambda number: _within_bits(_bits(number))
    if issubclass(kind, LoopContext):  # going through it would give items that were not measured
        raise SecurityError("loop itself is not a value. Use one of its fields")
    if issubclass(kind, Undefined):
        return lambda _: 1
    if issubclass(kind, Mapping):
        return lambda mapping: chain(mapping.keys(), mapping.values())
    if issubclass(kind, Collection):
        return iter
    if is_dataclass(kind):
        return lambda each: (getattr(each, field.name) for field in fields(each))
    if kind is Namespace:
        return lambda namespace: (namespace._Namespace__attrs,)
    if kind is SimpleNamespace:
        return lambda namespace: (vars(namespace),)
    if kind is MethodType:
        return lambda method: (method.__self__,)
    if kind.__module__ == "builtins" or kind.__repr__ is object.__repr__:
        return lambda _: 24  # its text may hold an address, which differs between machines
    return lambda other: max(len(str(other)), len(repr(other)))


def _bits(number: int | Fraction) -> int:
    return number.numerator.bit_length() + number.denominator.bit_length()


def _listed(value: Any) -> Any:
    """An iterator as a list, so that it can be measured. Anything else as it is."""
    if type(value) is LoopContext or not hasattr(type(value), "__next__"):
        return value
    items, size = [], 0
    for item in value:
        size = _within_size(size + _ITEM_SIZE + size_of(item))
        items.append(item)
    return items


def used(value: Any) -> Any:
    """Charge for going once through a value, to print, compare or hash it."""
    if type(value) is not str and type(value) is not int:
        value = _listed(value)
    spend(size_of(value))
    return value


def made(value: Any) -> Any:
    """Charge for the memory that a new text or list takes."""
    if isinstance(value, str):
        spend(2 * _within_size(len(value)))
    elif isinstance(value, list | tuple | dict | set):
        spend(32 * len(value))
    return value


def contains(item: Any, container: Any) -> bool:
    """The operator `in`. Comparing two values costs no more than the smaller of them."""
    container = _listed(container)
    hashed = isinstance(container, Mapping | set | frozenset)
    length = len(container) if isinstance(container, Sized) and not hashed else 0
    size = size_of(item)
    spend(size + (length if isinstance(container, str) else length * (size + 16) // 16))
    return item in container


def charge_operator(operator: str, left: Any, right: Any) -> None:
    """Charge for arithmetic, or for joining, repeating or formatting with an operator."""
    if operator == "+" and isinstance(left, list | tuple) and isinstance(right, list | tuple):
        spend(_within_size(_ITEM_SIZE * (len(left) + len(right))))  # items are shared, not copied
        return
    spend(size_of(left) + size_of(right))
    if operator == "*":
        for base, times in ((left, right), (right, left)):
            if isinstance(times, int) and isinstance(base, Sized):
                spend(_within_size(max(0, times) * size_of(base)))
    elif operator == "%" and isinstance(left, str):
        spend(_within_size(_formatted(left, right if isinstance(right, tuple) else [right])))
    elif (
        operator == "**" and isinstance(left, int | Fraction) and isinstance(right, int | Fraction)
    ):
        _within_bits(abs(int(right)) * (_bits(left) - 2))
    if isinstance(left, Fraction) or isinstance(right, Fraction):
        spend(2 * CALL_STEPS)


def charge_format_spec(spec: str) -> None:
    """Charge for the width and precision of one field of `str.format`."""
    spend(_within_size(sum(map(int, re.findall(r"\d+", spec)))))


def call_metered(
    name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """Charge for a filter, a test or a method, and call it. `args[0]` is what it works on."""
    subject, *others = map(_listed, args)
    named = {key: _listed(value) for key, value in kwargs.items()}
    given = [*others, *named.values()]
    spend(CALL_STEPS + size_of(subject) + sum(map(size_of, given)))
    if name in _LONGEST_RESULT:
        spend(_within_size(_LONGEST_RESULT[name](subject, given)))
    spend(_MOST_WORK.get(name, _searching)(subject, given))
    return made(function(subject, *others, **named))


# Bounds for what can grow faster than its operands. Each takes the subject and the other arguments
# in any order, so that it holds for a filter and for the method of the same name.

_Bound = Callable[[Any, Sequence[Any]], int]


def _length(value: Any) -> int:
    return len(value) if isinstance(value, Collection) else 1


def _numbers(subject: Any, given: Sequence[Any]) -> int:
    return sum(abs(int(each)) for each in given if isinstance(each, int | float | Fraction))


def _width(subject: Any, given: Sequence[Any]) -> int:
    return _numbers(subject, given) + sum(len(str(each)) for each in given)


def _each_item(subject: Any, given: Sequence[Any]) -> int:
    return _length(subject) * sum(map(size_of, given))


def _searching(subject: Any, given: Sequence[Any]) -> int:
    return _each_item(subject, given) // 16 if given else 0


def _joined(subject: Any, given: Sequence[Any]) -> int:
    return _length(subject) * sum(len(str(each)) for each in given)


def _replaced(subject: Any, given: Sequence[Any]) -> int:
    text, parts = str(subject), [str(each) for each in given]
    return max((text.count(old) * len(new) for old, new in permutations(parts[:3], 2)), default=0)


def _indented(subject: Any, given: Sequence[Any]) -> int:
    return (len(str(subject).splitlines()) + 1) * _width(subject, given)


def _formatted(subject: Any, given: Sequence[Any]) -> int:
    text = str(subject)
    widths = [width for pair in _PERCENT_WIDTHS.findall(text) for width in pair if width]
    padding = sum(int(width) for width in widths if width != "*")
    repeats = text.count("%(") * max(map(size_of, given), default=0)
    return padding + repeats + (_numbers(subject, given) if "*" in widths else 0)


def _remainder(subject: Any, given: Sequence[Any]) -> int:
    """These tests use `%`, which formats a text."""
    spread = [each for one in given for each in (one if isinstance(one, tuple) else [one])]
    return _formatted(subject, spread) if isinstance(subject, str) else 0


def _translated(subject: Any, given: Sequence[Any]) -> int:
    tables = [each.values() if isinstance(each, Mapping) else [each] for each in given]
    return len(subject) * max(map(size_of, chain(*tables)), default=0)


_LONGEST_RESULT: dict[str, _Bound] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "batch"), _numbers),
    **dict.fromkeys(("odd", "even", "divisibleby"), _remainder),
    **dict.fromkeys(("round", "percent"), lambda subject, given: _numbers(subject, given) ** 2),
    "slice": lambda subject, given: _ITEM_SIZE * _numbers(subject, given),
    "expandtabs": lambda subject, given: subject.count("\t") * _numbers(subject, given),
    "translate": _translated,
    "tojson": lambda subject, given: size_of(subject) * _width(subject, given),
    "format": _formatted,
    "indent": _indented,
    "join": _joined,
    "str.join": lambda subject, given: len(subject) * sum(map(_length, given)),
    "replace": _replaced,
    "wordwrap": _each_item,
}
_MOST_WORK: dict[str, _Bound] = {
    "groupby": _each_item,
    "pprint": lambda subject, given: MOST_DEPTH * size_of(subject),
    "striptags": lambda subject, given: size_of(subject) ** 2 // 100,
    "wordwrap": lambda subject, given: size_of(subject) ** 2 // 100,
    "urlize": lambda subject, given: size_of(subject) * (size_of(subject) + size_of(given)),
}
