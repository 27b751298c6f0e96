"""Rebuilding what a player knows from the words of the standard pack alone."""

import re
from dataclasses import dataclass, field

from devtools.script import tiles

NAME, POINT = r"([ea]?[A-Z]\d+)", r"\((\d+),(\d+)\)"
GOLD = r"(?:Gold|You have) (\d+)"
SYMBOLS = str.maketrans("prwo", ".=~~")


@dataclass
class Picture:
    """All that a View holds of the board. Units go by their names."""

    terrain: dict = field(default_factory=dict)
    heights: dict = field(default_factory=dict)
    in_sight: set | None = None
    structures: dict = field(default_factory=dict)  # the owner, and the HP if it is damaged
    units: dict = field(default_factory=dict)  # the tile and the HP
    last_seen: dict = field(default_factory=dict)
    gold: int = 0


def picture_of(view):
    board, rules = view.position.board, view.rules

    def by_tile(rows):
        known = zip(rows, board.rows(), strict=True)
        return {
            (x, y): code
            for y, (row, codes) in enumerate(known)
            for x, code in enumerate(row)
            if codes[x] != "?"
        }

    return Picture(
        terrain=by_tile([row.translate(SYMBOLS) for row in board.rows()]),
        heights=by_tile(board.height_rows()) if board.levels else {},
        in_sight=set(board.grid.points_in(view.visible)) if view.position.fog else None,
        structures={
            s.at: (s.owner, s.hp if s.hp < rules.structures[s.kind].health else None)
            for s in view.structures
        },
        units={view.name(unit): (unit.at, unit.hp) for unit in view.units},
        last_seen={view.name(each.unit): (each.at, each.hp) for each in view.last_seen},
        gold=view.position.gold[view.seat],
    )


class Reader:
    """Reads one turn's conversation, line by line."""

    def __init__(self, request):
        self.seat = int(re.match(r"You are player (\d)", request.system)[1])
        self.health = {
            code: int(hp)
            for code, hp in re.findall(r"^(\w) \w+: .*? HP (\d+)", request.system, re.M)
        }
        self.picture, self.owners, self.details, self.on_grid = Picture(), {}, {}, {}
        opening, *later = (getattr(each, "text", "") or "" for each in request.messages)
        self._read_board(opening)
        for line in (line for text in later for line in text.splitlines()):
            self._read_event("" if line.startswith("Forecast") else line)
            self._read_listing(line)

    def _read_board(self, text):
        if gold := re.search(GOLD, text):  # an army's points are told only while it can buy
            self.picture.gold = int(gold[1])
        layer = self.picture.terrain
        for line in text[text.index("Terrain and units") :].splitlines():
            layer = self.picture.heights if line == "Heights:" else layer
            if row := re.fullmatch(r"y=(\d+) (.*)", line):
                for x, cell in enumerate(row[2].split()):
                    if unit := re.fullmatch(NAME + "(?:/(.))?", cell):
                        self.on_grid[unit[1]], cell = (x, int(row[1])), unit[2] or "."
                    if cell != "?":
                        layer[x, int(row[1])] = cell
            self._read_listing(line)

    def _read_listing(self, line):
        picture = self.picture
        if line.startswith("In sight:"):
            picture.in_sight = set(tiles(line))
        elif strip := re.fullmatch(r"(\([\d,-]+\)) ([^,]+)(?:, heights (.*))?", line):
            picture.terrain.update(zip(tiles(strip[1]), strip[2].split(), strict=True))
            picture.heights.update(zip(tiles(strip[1]), (strip[3] or "").split(), strict=False))
        elif owned := re.match(r"(Neutral|Yours|Player (\d)): ", line):
            owner = int(owned[2] or self.seat * (owned[1] == "Yours"))
            for x, y, hp in re.findall(POINT + r"(?: at (\d+) HP)?", line):
                picture.structures[int(x), int(y)] = owner, int(hp) if hp else None
        elif unit := re.fullmatch(NAME + r" (?:\w+ )?" + POINT + r" (\d+)\S* HP(.*)", line):
            self._note(unit, picture.units, picture.last_seen)
        elif unit := re.search(NAME + " was at " + POINT + r" with (\d+) HP(.*)", line):
            self._note(unit, picture.last_seen, picture.units)

    def _note(self, found, table, other):
        name, x, y, hp, self.details[found[1]] = found.groups()
        table[name] = (int(x), int(y)), int(hp)
        other.pop(name, None)
        if owner := re.search(r"player (\d)", found[5]):
            self.owners[name] = int(owner[1])

    def _read_event(self, line):
        picture, units = self.picture, self.picture.units

        def change_hp(name, by):
            if name in units:  # one that has just been sighted is listed at the end
                units[name] = units[name][0], units[name][1] + int(by)

        if found := re.match(NAME + " was (?:built|deployed) at " + POINT, line):
            units[found[1]] = (int(found[2]), int(found[3])), self.health[found[1][0]]
        elif found := re.match(NAME + " was revived at " + POINT + r" with (\d+)", line):
            units[found[1]] = (int(found[2]), int(found[3])), int(found[4])
        elif found := re.match(NAME + " was founded at " + POINT, line):
            units[found[1]] = (int(found[2]), int(found[3])), 0
        elif found := re.match(NAME + r" gained .* has (\d+) HP", line):
            units[found[1]] = units[found[1]][0], int(found[2])
        elif found := re.match(NAME + r" moved \S+ to " + POINT, line):
            units[found[1]] = (int(found[2]), int(found[3])), units[found[1]][1]
        elif found := re.match(NAME + " hit " + NAME + r" for (\d+)(?: and took (\d+))?", line):
            change_hp(found[2], f"-{found[3]}")
            change_hp(found[1], f"-{found[4] or 0}")
        elif found := re.match(NAME + r" lost (\d+) HP", line):
            change_hp(found[1], f"-{found[2]}")
        elif found := re.search("heal on " + NAME + r" \(\+(\d+) HP", line):
            change_hp(found[1], found[2])
        elif found := re.fullmatch(NAME + r" died\.", line):
            units.pop(found[1], None)
            picture.last_seen.pop(found[1], None)
        elif found := re.search(r"(captured|seized) the \w+ at " + POINT + r"\D*(\d*)", line):
            at, hp = (int(found[2]), int(found[3])), int(found[4]) if found[4] else None
            owner = self.seat if found[1] == "captured" else picture.structures.get(at, [0])[0]
            picture.structures[at] = owner, hp
        elif found := re.match(r"Player (\d) is out of the game", line):
            for name in (name for name, owner in self.owners.items() if owner == int(found[1])):
                units.pop(name, None)
                picture.last_seen.pop(name, None)
        elif found := re.match(GOLD, line):
            picture.gold = int(found[1])
