"""Playing back replays from the upstream game (schema 3), checking all that they record."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from llm_arena.game.difference import first_difference
from llm_arena.support.errors import InputError, MismatchError
from tactics_engine import Action, EngineError, Game, State, apply, legal_actions, make_rules
from tactics_engine import events as ev
from tactics_engine.dice import LoadedDice
from tactics_engine.maps.format import map_from_cells
from tactics_engine.opening import new_state
from tactics_engine.units import Unit, UnitRef

_SCHEMA = 3
_ACTOR_FIELD = {
    "attack": "attacker_pos",
    "seize": "position",
    "heal": "healer_pos",
    "cure": "curer_pos",
    "paralyze": "paralyzer_pos",
    "haste": "sorcerer_pos",
    "attack_buff": "sorcerer_pos",
    "defence_buff": "sorcerer_pos",
}
_UNCOUNTED = ("haste", "wait", "cancel", "resign", "end_turn")
_END_REASONS = {"turn_limit": "max_turns_draw", "resignation": "resign"}
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError)


def count_legal(state: State) -> dict[str, int]:
    """The mover's legal actions by type, as upstream counts them."""
    return dict(Counter(a.kind for a in legal_actions(state) if a.kind not in _UNCOUNTED))


def play_back(path: Path, replay: dict[str, Any]) -> Iterator[Game]:
    """The game before each recorded action and after the last."""
    playback = _Playback(Game(_opening(path, replay)))
    for index, record in enumerate(replay["actions"]):
        yield playback.game
        try:
            playback.play(index, record)
        except (MismatchError, EngineError) as error:
            raise MismatchError(f"action {index} ({str(record['type'])[:30]}): {error}.") from error
        except _MALFORMED as error:
            raise MismatchError(f"action {index} is not well formed ({error!r}).") from error
    if difference := playback.summary_difference(replay["game_info"], len(replay["actions"])):
        last = len(replay["actions"]) - 1
        raise MismatchError(f"after action {last}, the last: {difference}.")
    yield playback.game


def _opening(path: Path, replay: dict[str, Any]) -> State:
    try:
        info = replay["game_info"]
        schema = info.get("replay_schema_version")
        if schema != _SCHEMA:
            has = "no schema version" if schema is None else f"schema {str(schema)[:20]}"
            raise InputError(
                f"{path} cannot be checked: it has {has}, so it was played under other rules or "
                f"lacks the outcomes. Only upstream's schema {_SCHEMA} can be played back."
            )
        if not isinstance(replay["actions"], list):
            raise TypeError("actions is not a list")
        overrides = dict(info.get("engine_overrides") or {})
        if info.get("enabled_units"):
            overrides["enabled_units"] = info["enabled_units"]
        if info.get("begin_first_turn"):
            overrides["begin_first_turn"] = True
        return new_state(
            map_from_cells(info["initial_map"]),
            make_rules(overrides),
            fog=bool(info.get("fog_of_war")),
            max_turns=info.get("max_turns"),
            teams={int(seat): team for seat, team in (info.get("teams") or {}).items()},
        )
    except EngineError as error:
        raise InputError(f"{path}: {error}") from error
    except _MALFORMED as error:
        raise InputError(f"{path} is not a whole upstream replay ({error!r}).") from error


def _shared_difference(recorded: dict[str, Any], actual: dict[str, Any]) -> str | None:
    """Compares the keys that the record has; which those are varies with upstream's version."""
    return first_difference(recorded, {key: actual[key] for key in actual if key in recorded})


class _Playback:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.ids: dict[UnitRef, int] = {}
        self.placed_by: dict[int, int] = {}  # for each unit id, the action that last placed it
        self.healing = {str(seat): {"hp": 0, "gold": 0} for seat in game.state.seats}
        self.ended_at: int | None = None

    def play(self, index: int, record: dict[str, Any]) -> None:
        state = self.game.state
        if record["type"] == "eliminate":
            if record["eliminated_player"] not in state.eliminated:
                raise MismatchError(f"player {record['eliminated_player']} is not eliminated")
            return
        self._check_position(index, record)
        action = self._action(record)
        actual = {"turn": state.turn, "player": state.mover, **self._participants(action)}
        for event in self.game.play(action, LoadedDice([int(bool(record.get("evade")))])).events:
            actual |= self._outcome(index, event, action)
        if action.kind == "attack" and "evade" in state.rules.units[actual["unit_type"]].traits:
            del actual["evade"]  # upstream also rolls it against a target too near to counter
        if difference := _shared_difference(record, actual):
            raise MismatchError(difference)

    def _check_position(self, index: int, record: dict[str, Any]) -> None:
        before, state = record.get("before") or {}, self.game.state
        recorded: dict[str, Any] = {}
        actual: dict[str, Any] = {}
        if "gold" in before:
            recorded["gold"], actual["gold"] = before["gold"], state.gold[1:]
        if "legal" in before:
            counts = count_legal(state)
            kinds = sorted({*counts, *before["legal"]})
            recorded["legal"] = {kind: before["legal"].get(kind, 0) for kind in kinds}
            actual["legal"] = {kind: counts.get(kind, 0) for kind in kinds}
        if difference := first_difference(recorded, actual, "before"):
            since = f"action {index - 1}" if index else "the start"
            raise MismatchError(f"in the position after {since}, {difference}")

    def _action(self, record: dict[str, Any]) -> Action:
        kind = record["type"]
        if kind in ("end_turn", "resign"):
            return Action(kind)
        if kind == "create_unit":
            return Action(kind, target=(record["x"], record["y"]), choice=record["unit_type"])
        actor_id = record.get("actor_unit_id", record.get("attacker_unit_id"))
        if kind in ("move", "cancel_move"):
            unit = self._unit(actor_id, (record["from_x"], record["from_y"]))
            return self._move(unit, record) if kind == "move" else Action("cancel", unit.at)
        if kind not in _ACTOR_FIELD:
            raise MismatchError("upstream has no such action")
        unit = self._unit(actor_id, record[_ACTOR_FIELD[kind]])
        if kind == "seize":
            return Action(kind, unit.at)
        return Action(
            kind, unit.at, self._unit(record.get("target_unit_id"), record["target_pos"]).at
        )

    def _unit(self, unit_id: int | None, point: Any) -> Unit:
        x, y = point
        for unit in self.game.state.units.values():
            if self.ids[unit.ref] == unit_id and unit.at != (x, y):
                raise MismatchError(
                    f"unit {unit_id} is recorded at ({x},{y}), but action "
                    f"{self.placed_by[self.ids[unit.ref]]} put it on ({unit.at[0]},{unit.at[1]})"
                )
            if unit.at == (x, y) and unit_id in (None, self.ids[unit.ref]):
                return unit
        raise MismatchError(f"unit {unit_id} is recorded at ({x},{y}), but is not on the board")

    def _move(self, unit: Unit, record: dict[str, Any]) -> Action:
        state, stop = self.game.state, (record["to_x"], record["to_y"])
        if unit.trip and unit.hasted:  # upstream does not record the wait between two moves
            self.game.play(Action("wait", unit.at), LoadedDice())
        if record.get("ambushed"):
            # Only the stop is recorded, so look for an order that is ambushed there.
            for action in legal_actions(state):
                if action.kind == "move" and action.source == unit.at:
                    moved, *ambush = apply(state.copy(), action, LoadedDice())
                    if ambush and moved == ev.Moved(unit.ref, unit.at, stop):
                        return action
        return Action("move", unit.at, stop)

    def _participants(self, action: Action) -> dict[str, Any]:
        facts: dict[str, str] = {}
        for unit in self.game.state.units.values():
            if unit.at == action.source:
                facts |= {"unit_type": unit.kind, "attacker_type": unit.kind}
            if unit.at == action.target:
                facts |= {"target_type": unit.kind}
        return facts

    def _outcome(self, index: int, event: ev.Event, action: Action) -> dict[str, Any]:
        state, tiles = self.game.state, self.game.state.board.grid.tiles
        match event:
            case ev.Built():
                self.ids[event.unit] = len(self.ids)
                self.placed_by[self.ids[event.unit]] = index
                return {"unit_id": self.ids[event.unit]}
            case ev.Moved(end=(x, y)) | ev.Cancelled(at=(x, y)):
                self.placed_by[self.ids[event.unit]] = index
                return {"to_x": x, "to_y": y, "ambushed": False}
            case ev.Ambushed():
                return {"ambushed": True}
            case ev.Attacked():
                return {
                    "damage": event.damage,
                    "target_hp_after": event.target_hp,
                    "target_killed": not event.target_hp,
                    "counter_damage": event.counter,
                    "attacker_hp_after": event.unit_hp,
                    "attacker_killed": not event.unit_hp,
                    "evade": event.evaded,
                    "charge_bonus": "charge" in event.modifiers,
                    "flank_bonus": "flank" in event.modifiers,
                    "attack_buff": "attack_buff" in event.modifiers,
                    "defence_buff": "defence_buff" in event.modifiers,
                }
            case ev.UsedAbility(ability="heal") if action.target:
                hp = state.units[tiles[action.target]].hp
                return {"amount": event.healed, "target_hp_after": hp}
            case ev.Seized():
                return {
                    "structure_type": event.structure,
                    "captured": event.captured,
                    "tile_hp_after": event.hp,
                    "tile_owner_after": state.owner(tiles[event.at]) or None,
                }
            case ev.AutoHealed():
                self.healing[str(event.unit.owner)]["hp"] += event.healed
                self.healing[str(event.unit.owner)]["gold"] += event.gold or 0
            case ev.GameEnded():
                self.ended_at = index
        return {}

    def summary_difference(self, info: dict[str, Any], actions: int) -> str | None:
        state = self.game.state
        winners, reason = state.result or ((), None)
        actual = {
            # A team's win is recorded under any one of its players.
            "winner": info["winner"]
            if info.get("winner") in winners
            else min(winners, default=None),
            "game_over": state.result is not None,
            "end_reason": _END_REASONS.get(reason or "", reason),
            "total_turns": state.turn,
            "num_players": len(state.seats),
            "final_unit_counts": {str(seat): len(state.army(seat)) for seat in state.seats},
            "final_hp_totals": {
                str(seat): sum(unit.hp for unit in state.army(seat)) for seat in state.seats
            },
            "healing_totals": self.healing,
        }
        if self.ended_at == actions - 1:
            actual["winning_action_index"] = self.ended_at
        totals = {  # upstream leaves out a player that has no units
            key: dict.fromkeys(self.healing, 0) | info[key]
            for key in ("final_unit_counts", "final_hp_totals")
            if isinstance(info.get(key), dict)
        }
        return _shared_difference(info | totals, actual)
