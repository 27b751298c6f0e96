"""The bots under `initiative`."""

from llm_arena.players.bots import BOTS
from tests.support.bots import one_turn
from tests.support.initiative import battle, lying

TACTICIAN = BOTS["tactician"].strategy


def test_tactician_sets_off_a_barrel_among_enemies():
    scene = battle("h1 . . . W2 . h2\n. A1 . . . W2 .\n. . . . W2 . .")
    one_turn(scene, TACTICIAN)
    assert [unit.hp for unit in scene.state.army(2)] == [15 - 6] * 3
    assert [unit.hp for unit in scene.state.army(1)] == [15]


def test_tactician_seizes_behind_a_wall_only_against_a_shooter():
    for enemy, walls in (("A2", {(2, 0)}), ("W2", set())):
        scene = battle(f"h1 W1/t . . . . . {enemy} h2")
        assert one_turn(scene, TACTICIAN)[0].kind == "seize"
        assert lying(scene.state, "wall").keys() == walls
