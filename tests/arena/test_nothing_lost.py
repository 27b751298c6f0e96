"""What a model is told is enough to rebuild its View, and nothing that it saw is dropped."""

import re
from random import Random

import pytest

from llm_arena.game.messages import Reply
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.calls import to_call
from llm_arena.game.turns.turn import Limits
from llm_arena.game_loop import GameLoop
from tactics_engine import Action, Game, SeededDice
from tactics_engine.events import Sighted
from tests.support.positions import position
from tests.support.random_games import VARIANTS, opening, some_action
from tests.support.reader import Reader, picture_of
from tests.support.tables import PROMPTER, Orders, Played

GAMES = [(rules, seed) for seed in range(4) for rules in ("classic", *VARIANTS)]


def random_reply(state, random):
    """Some orders, planned on the true position, and now and then the end of the turn."""
    plan, seat, calls = Game(state), state.mover, []
    for _ in range(random.choice([1, 3, 12])):
        action = some_action(plan.state, random)
        if action.kind not in ("cancel", "resign"):
            calls.append(to_call(plan.view(seat), action))
            plan.play(action, SeededDice(0))
        if plan.ply or plan.state.result:
            break
    return Reply(calls=tuple(calls))


def check_details(reader, view):
    """What only the turn message says, since the rules tell how a model's own orders change it."""
    state = view.position
    assert reader.on_grid == {view.name(unit): unit.at for unit in view.units}
    for unit in view.units:
        said = reader.details[view.name(unit)].replace("paralyzed", "paralysis")
        ends = {
            name: int(turn) - 1 for name, turn in re.findall(r"(\w+) until \w+ turn (\d+)", said)
        }
        assert ends == unit.effect_ends(state.turn, state.mover)
        assert all(value in said for _, value in unit.tags)
        if unit.owner == view.seat:
            waits = re.findall(r"(\w+) ready in turn (\d+)", said)
            assert {name: int(turn) - 1 - state.turn for name, turn in waits} == dict(
                unit.cooldowns
            )


@pytest.mark.parametrize(("rules", "seed"), GAMES)
@pytest.mark.sample(1)
def test_what_a_model_is_told_rebuilds_its_view(rules, seed):
    start, random = opening(seed, fog=seed != 3, rules=rules), Random(seed)
    loop = GameLoop(
        start, SeededDice(seed), lambda entry: None, limits=Limits(), adjudication=Adjudication(),
        prompters=dict.fromkeys(start.seats, PROMPTER),
    )  # fmt: skip
    checked = dict.fromkeys(start.seats, 0)  # the steps whose sightings have been looked for
    while (seat := loop.advance()) and len(loop.game.steps) < 250:
        request, view = loop.request, seat.view
        reader = Reader(request)
        assert reader.picture == picture_of(view)
        if len(request.messages) == 1:
            check_details(reader, view)
        sent = "\n".join(getattr(each, "text", "") or "" for each in request.messages)
        for event in loop.game.told(seat.number, since=checked[seat.number]):
            if isinstance(event, Sighted):
                assert "{} at ({},{})".format(view.name(event.unit), *event.at) in sent
        checked[seat.number] = len(loop.game.steps)
        loop.step(random_reply(loop.game.state, random))
    assert len(loop.game.steps) > 20


def test_a_sighting_in_the_last_reply_is_told_next_turn():
    scene = position("W1 . . . W2 . . .", fog=True, explored=True)
    played = Played(
        scene, "move W1 1 0; end_turn", others=[Orders([Action("move", (4, 0), (7, 0))])]
    )
    assert played.results == ["accepted", "accepted"]
    assert "You now see eW1 at (4,0)." in played.said("user")[1]
    assert "eW1 was at (4,0) with 15 HP in turn 1" in played.said("user")[1]


def test_a_move_tells_what_it_uncovers():
    (result,) = Played(position("W1 . . . f t\nW1 . . . . w", fog=True), "move W1 2 0").said("tool")
    assert "(4-5,0) f t\n(4-5,1) . ~" in result and "Neutral: Tower (5,0)" in result


@pytest.mark.parametrize(("gap", "witnessed"), [(1, True), (3, False)])
def test_an_enemys_cooldown_is_shown_only_if_it_was_witnessed(gap, witnessed):
    scene = position("W1 " + ". " * gap + "S2", fog=True, explored=True)
    cast = Orders([Action("attack_buff", (gap + 1, 0), (gap + 1, 0))])
    played = Played(scene, "end_turn", "move W1 1 0", others=[cast])
    told = played.said("user")[1] + played.said("tool")[-1]
    assert ("attack_buff until its turn 4" in played.said("user")[1]) == witnessed
    assert "attack_buff until its turn 4" in told
    assert ("attack_buff ready in turn 3" in told) == witnessed


def test_an_enemy_is_remembered_with_the_blow_that_cost_the_sight_of_it():
    scene = position("W1 W2 . . . . . . W1", fog=True, explored=True).set((0, 0), hp=1)
    scene.hit((0, 0), (1, 0))
    assert [(each.at, each.hp) for each in scene.view(1).last_seen] == [((1, 0), 8)]


def test_a_cancelled_move_leaves_nothing_to_remember():
    scene = position("W1 . . . W2", fog=True, explored=True)
    scene.do("move", (0, 0), (1, 0))
    scene.do("cancel", (1, 0))
    assert not scene.view(1).last_seen


@pytest.mark.parametrize(
    ("board", "gold", "said"),
    [
        ("W1/b1 . W2", 200, "Once W1 moves off its Building, you can build W C there"),
        ("W1/b1 . b1 W2", 200, "You can also build once W1 moves off its Building."),
        ("W1/b1 W2", 200, "nothing now: you have no free Building."),
        ("W1/b1 . W2", 0, "nothing now: too little gold."),
    ],
)
def test_a_building_that_a_unit_could_leave_is_offered(board, gold, said):
    assert said in Played(position(board, gold=gold)).said("user")[0]
