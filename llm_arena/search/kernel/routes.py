"""Where units can walk, and how far tiles are from each other."""

from llm_arena.search.kernel.jit import compiled, inlined
from llm_arena.search.kernel.layout import FAR, Kernel, Position, Unit
from llm_arena.search.limits import MAX_TILES


@inlined
def apart(k: Kernel, tile: int, other: int) -> int:
    """Manhattan distance, the measure of every range."""
    return abs(k.x[tile] - k.x[other]) + abs(k.y[tile] - k.y[other])


@inlined
def neighbours(k: Kernel, tile: int) -> tuple[int, int, int, int]:
    """In the engine's order, which settles ties between routes."""
    return tile - k.stride, tile + k.stride, tile - 1, tile + 1


@inlined
def walk_row(k: Kernel, tile: int) -> int:
    """Where in `k.walks` the distances from a tile begin, in movement points over an empty map.

    On a very large map a later call may reuse the row. Distances guide the search, and never
    decide what is legal.
    """
    row = k.walk_rows[tile]
    return row if row else _fill_row(k, tile)


@compiled
def _fill_row(k: Kernel, start: int) -> int:
    slot = k.walk_newest = 1 + k.walk_newest % k.walk_slots
    row = slot * k.tile_count
    k.walk_rows[k.walk_tiles[slot]] = 0
    k.walk_rows[start], k.walk_tiles[slot] = row, start
    limit = FAR * k.rules.step_scale
    for tile in range(k.tile_count):
        k.walk_spent[tile] = limit
    k.walk_spent[start], k.walk_queue[0] = 0, start
    head, tail = 0, 1
    while head != tail:
        tile = k.walk_queue[head]
        head, k.walk_waiting[tile] = (head + 1) % MAX_TILES, 0
        for step in neighbours(k, tile):
            spent = k.walk_spent[tile] + k.step_costs[0][step]
            if k.step_costs[0][step] and spent < k.walk_spent[step]:
                k.walk_spent[step] = spent
                if not k.walk_waiting[step]:
                    k.walk_queue[tail], k.walk_waiting[step] = step, 1
                    tail = (tail + 1) % MAX_TILES
    for tile in range(k.tile_count):
        k.walks[row + tile] = -(-k.walk_spent[tile] // k.rules.step_scale)
    return row


@inlined
def _is_enemy_at(s: Position, tile: int, side: int) -> bool:
    return s.unit_at[tile] >= 0 and s.units[s.unit_at[tile]].side != side


@compiled
def explore(k: Kernel, s: Position, unit: Unit) -> int:
    """List in `k.queue` the tiles that a unit can walk to or through, and return their number.

    Until the next call, `was_reached` answers for any tile, and `k.steps` has the route's length.
    """
    k.visit += 1
    visit, side, costs = k.visit, unit.side, k.step_costs[s.fogged]
    k.queue[0], k.visited[unit.tile], k.steps[unit.tile] = unit.tile, visit, 0
    if not k.rules.even_ground:
        return _explore_uneven(k, s, unit)
    head, count = 0, 1
    for steps in range(1, k.rules.kinds[unit.kind].budget + 1):
        end = count
        if head == end:
            break
        for index in range(head, end):
            for step in neighbours(k, k.queue[index]):
                if k.visited[step] != visit and costs[step] and not _is_enemy_at(s, step, side):
                    k.queue[count], k.visited[step], k.steps[step] = step, visit, steps
                    count += 1
        head = end
    return count


@compiled
def _explore_uneven(k: Kernel, s: Position, unit: Unit) -> int:
    """Dijkstra's algorithm. A step's cost is that of the tile entered, so the first way is best."""
    costs, budget = k.step_costs[s.fogged], k.rules.kinds[unit.kind].budget
    k.spent[unit.tile] = 0
    head, count = 0, 1
    while head < count:
        tile = k.queue[head]
        head += 1
        for step in neighbours(k, tile):
            spent = k.spent[tile] + costs[step]
            if was_reached(k, step) or not costs[step] or spent > budget:
                continue
            if not _is_enemy_at(s, step, unit.side):
                k.visited[step], k.spent[step], k.steps[step] = k.visit, spent, k.steps[tile] + 1
                place = count
                while place > head and k.spent[k.queue[place - 1]] > spent:
                    k.queue[place] = k.queue[place - 1]
                    place -= 1
                k.queue[place] = step
                count += 1
    return count


@inlined
def was_reached(k: Kernel, tile: int) -> bool:
    return k.visited[tile] == k.visit


@compiled
def route_length(k: Kernel, s: Position, unit: Unit, goal: int) -> int:
    """The steps of a unit's route to a tile, or -1 if that is out of its reach."""
    if k.rules.even_ground:  # most routes are as short as on the empty map
        row, tile = walk_row(k, goal), unit.tile + 0
        steps = left = k.walks[row + tile] + 0
        if steps > k.rules.kinds[unit.kind].budget:
            return -1
        while 0 < left < FAR:
            left, here = left - 1, tile
            for step in neighbours(k, here):
                is_open = k.step_costs[s.fogged][step] and not _is_enemy_at(s, step, unit.side)
                if k.walks[row + step] == left and is_open:
                    tile = step
                    break
            if tile == here:
                break
        if tile == goal:
            return steps
    explore(k, s, unit)
    return k.steps[goal] if was_reached(k, goal) else -1
