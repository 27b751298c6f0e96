"""Orders as integers. An order is a purchase, or one unit's move and then its verb."""

from llm_arena.search.kernel.jit import shared

NO_UNIT = 0xFFFF


@shared
def order_of(unit: int, stand: int, verb: int, target: int) -> int:
    """An order as one integer. `unit` and `target` are indices into the position's units.

    A purchase has NO_UNIT, and the kind as its target, where KINDS means to buy nothing there.
    """
    return verb << 48 | target << 32 | stand << 16 | unit


@shared
def parts_of(order: int) -> tuple[int, int, int, int]:
    return order & 0xFFFF, order >> 16 & 0xFFFF, order >> 48, order >> 32 & 0xFFFF
