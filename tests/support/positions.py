"""Small positions for tests, written as text."""

from tactics_engine import Action, Game, IllegalActionError, make_rules, new_state
from tactics_engine.dice import LoadedDice
from tactics_engine.fog import update_knowledge
from tactics_engine.maps.format import map_from_cells
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit


def position(
    text, *, fog=False, teams=None, max_turns=None, explored=False, gold=None, **overrides
):
    """Cells are `.`, terrain codes, `b1` for an owned structure, `W1` for a unit, `W1/m` for both.

    A height follows a caret, as in `.^2`.
    An HQ is added, far below and across water, for each player that has none.
    """
    rows, units = [], []
    for y, line in enumerate(text.strip().splitlines()):
        rows.append([])
        for x, cell in enumerate(line.split()):
            if cell[0].isupper():
                units.append((cell[0], int(cell[1]), (x, y)))
                cell = cell[3:] or "."
            cell, caret, height = cell.partition("^")
            rows[-1].append(("p" if cell == "." else "_".join(cell)) + caret + height)
    cells = {cell for row in rows for cell in row}
    seats = [2, *(seat for _, seat, _ in units), *(int(c[2]) for c in cells if "_" in c)]
    for seat in range(1, max(seats) + 1):
        if not any(cell.startswith(f"h_{seat}") for cell in cells):
            rows += [["o"] * len(rows[0]) for _ in range(6)]
            rows[-1][0] = f"h_{seat}"
    state = new_state(
        map_from_cells(rows), make_rules(overrides), fog=fog, teams=teams, max_turns=max_turns
    )
    for kind, seat, at in units:
        state.built[seat] += 1
        tile = state.board.grid.tiles[at]
        state.place(Unit(seat, kind, state.built[seat], tile, at, state.rules.units[kind].health))
    if explored:
        for seat, known in state.knowledge.items():
            state.knowledge[seat] = known._replace(explored=state.board.grid.everywhere)
    if gold is not None:
        state.gold[1:] = [gold] * len(state.seats)
    update_knowledge(state, state.seats)
    return Scene(state)


def under(*names, **settings):
    """For `position`: these mechanics alone."""
    return {"mechanics": dict.fromkeys(names, True) | settings}


def types(events):
    return [event.type for event in events]


class Scene(Game):
    def do(self, kind, source=None, target=None, roll=0):
        return self.play(Action(kind, source, target), LoadedDice([roll]))

    def roll(self, kind, source, target, *rolls):
        return self.play(Action(kind, source, target), LoadedDice(rolls))

    def face(self, at, direction):
        return self.play(Action("face", at, None, direction), LoadedDice())

    def tag(self, at, name, value):
        self.state.place(self.unit(at).tagged(name, value))
        return self

    def forecast(self, source, target, stand=None):
        return self.view(self.state.mover).forecast(source, stand or source, target)

    def damage(self, source, target, stand=None):
        return self.forecast(source, target, stand).outcomes[0].damage

    def furthest(self, at):
        """The greatest x that a unit can move to."""
        return max(x for x, _ in [at, *self.moves(at)])

    def build(self, kind, at):
        return self.play(Action("create_unit", None, at, kind), LoadedDice())

    def end(self, turns=1):
        for _ in range(turns):
            step = self.do("end_turn")
        return step

    def hit(self, source, target, roll=0):
        """The damage and the counter of an attack."""
        attacked = self.do("attack", source, target, roll).events[0]
        return attacked.damage, attacked.counter

    def refusal(self, kind, source=None, target=None, choice=None):
        """The code with which an action is refused, or None. The game does not change."""
        try:
            Game(self.state).play(Action(kind, source, target, choice), LoadedDice([0]))
        except IllegalActionError as error:
            assert error.refusal.cause
            return error.refusal.code
        return None

    def tile(self, at):
        return self.state.board.grid.tiles[at]

    def unit(self, at):
        return self.state.units.get(self.tile(at))

    def set(self, at, **fields):
        self.state.place(self.unit(at)._replace(**fields))
        return self

    def hp(self, at):
        """Of a structure."""
        return structure_hp(self.state, self.tile(at))

    def owner(self, at):
        return self.state.owner(self.tile(at))

    def moves(self, at):
        view = self.view(self.state.mover)
        return set(view.destinations(view.unit_at(at)))

    def sees(self, seat):
        return {unit.at for unit in self.view(seat).enemy_units}

    def known(self, seat, at):
        return next((each for each in self.view(seat).structures if each.at == at), None)
