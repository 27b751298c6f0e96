import json
import re

import pytest

from llm_arena import InputError, MismatchError, verify
from llm_arena.records.replay import parse_replay
from llm_arena.records.upstream.replays import count_legal


@pytest.mark.sample(12)
@pytest.mark.parametrize("number", range(32))
def test_every_outcome_legal_count_and_gold_figure_matches(shared, number):
    (path,) = (shared / "upstream/replays").glob(f"{number:02}-*.json")
    data = json.loads(path.read_text())
    befores = [action.pop("before") for action in data["actions"]]
    games = parse_replay(path, data).positions()
    for before, game in zip(befores, games, strict=False):
        assert (count_legal(game.state), game.state.gold[1:]) == (before["legal"], before["gold"])
    (final,) = games
    assert final.state.result.winners == tuple(filter(None, [data["game_info"]["winner"]]))


@pytest.fixture
def altered(shared, tmp_path):
    def alter(change, keep_before=True):
        data = json.loads((shared / "upstream/replays/00-beginner.json").read_text())
        index = change(data)
        for action in [] if keep_before else data["actions"]:
            del action["before"]
        (tmp_path / "game.json").write_text(json.dumps(data))
        with pytest.raises(MismatchError) as failed:
            verify(tmp_path / "game.json")
        assert re.search(rf"action {index}\b", str(failed.value))
        return str(failed.value)

    return alter


def bump(kind, field):
    def change(data):
        index, action = next((i, a) for i, a in enumerate(data["actions"]) if a["type"] == kind)
        action[field] = not action[field] if isinstance(action[field], bool) else action[field] + 1
        return index

    return change


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        *(
            ("attack", f)
            for f in [
                "damage",
                "counter_damage",
                "target_hp_after",
                "attacker_hp_after",
                "target_killed",
                "evade",
                "charge_bonus",
                "turn",
                "player",
            ]
        ),
        ("seize", "tile_hp_after"),
        ("seize", "captured"),
        ("heal", "amount"),
        ("create_unit", "unit_id"),
    ],
)
def test_an_altered_outcome_is_named(altered, kind, field):
    assert f"{field} is recorded as" in altered(bump(kind, field))


@pytest.mark.parametrize("keep_before", [True, False])
@pytest.mark.parametrize("to", [(5, 3), (1, 2)])
def test_an_altered_move_is_named_whether_or_not_it_is_legal(altered, to, keep_before):
    def change(data):
        index, move = next((i, a) for i, a in enumerate(data["actions"]) if a["type"] == "move")
        move["to_x"], move["to_y"] = to
        return index

    altered(change, keep_before)


@pytest.mark.parametrize(
    ("field", "value"), [("winner", 1), ("winner", None), ("end_reason", "resign")]
)
def test_an_altered_result_is_named(altered, field, value):
    def change(data):
        data["game_info"][field] = value
        return len(data["actions"]) - 1

    assert field in altered(change)


def test_an_old_replay_says_why_it_cannot_be_checked(shared):
    with pytest.raises(InputError, match="no schema version"):
        verify(shared / "upstream/old-replays/sonnet-vs-haiku.json")


def verified(tmp_path, cells, actions, **info):
    info = {"replay_schema_version": 3, "initial_map": [row.split() for row in cells], **info}
    (tmp_path / "game.json").write_text(json.dumps({"game_info": info, "actions": actions}))
    return verify(tmp_path / "game.json")


def build(kind, x):
    return {"type": "create_unit", "unit_type": kind, "x": x, "y": 0}


def move(start, end, kind="move", **more):
    return {"type": kind, "from_x": start, "from_y": 0, "to_x": end, "to_y": 0, **more}


END = {"type": "end_turn"}


def test_haste_cancel_resign_and_elimination_as_upstream_writes_them(tmp_path):
    actions = [
        build("S", 1),
        build("W", 2),
        END,
        END,
        END,
        {"type": "haste", "sorcerer_pos": [1, 0], "target_pos": [2, 0]},
        move(2, 3),
        move(3, 5),
        move(5, 3, "cancel_move"),
        END,
        {"type": "resign", "player": 2},
        {"type": "eliminate", "eliminated_player": 2},
        END,
        {"type": "resign", "player": 3},
        {"type": "eliminate", "eliminated_player": 3},
    ]
    cells = ["h_1 b_1 b_1 p p p h_2 h_3"]
    rich = {"starting_gold": 999}
    assert verified(tmp_path, cells, actions, engine_overrides=rich, winner=1).finished


def test_an_evade_with_no_counter_to_dodge_is_only_a_roll(tmp_path):
    hit = {"type": "attack", "attacker_pos": [1, 0], "target_pos": [2, 0], "evade": True}
    actions = [build("R", 1), END, build("A", 2), END, hit | {"counter_damage": 0}]
    rich = {"starting_gold": 999}
    assert verified(tmp_path, ["h_1 b_1 b_2 h_2"], actions, engine_overrides=rich).actions == 5


def test_an_ambush_as_upstream_writes_it(tmp_path):
    actions = [
        build("W", 0),
        END,
        build("W", 4),
        END,
        END,
        move(4, 2),
        END,
        move(0, 1, ambushed=True),
    ]
    settings = {"fog_of_war": True, "engine_overrides": {"forest_concealment": True}}
    assert verified(tmp_path, ["b_1 p f p b_2 h_1 h_2"], actions, **settings).actions == 8
