import json
from random import Random

import pytest

from llm_arena import Env
from llm_arena.game.entries import ActionEntry
from llm_arena.game.messages import ToolCall
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.calls import to_action
from llm_arena.game.turns.tools import parse
from llm_arena.records.replay import play_recorded
from llm_arena.results.analysis import commentary, judging
from llm_arena.results.analysis.caches import FILES
from llm_arena.results.analysis.games import Record
from llm_arena.results.analysis.habits import count_habits
from llm_arena.results.analysis.judgements import loss_sample
from llm_arena.results.analysis.judging import judge
from llm_arena.results.analysis.segments import played_turns
from llm_arena.results.stats.rates import pooled
from llm_arena.search import best_turn
from llm_arena.search.calibration import game_type
from llm_arena.support.text import fingerprint
from tactics_engine import Game, generate_map, new_state
from tactics_engine.dice import MedianDice, pick
from tactics_engine.fog import update_knowledge
from tactics_engine.grid import tiles_in
from tactics_engine.units import Unit
from tests.support.bots import played
from tests.support.positions import position
from tests.support.reviews import begun, judged

RACE = "h1 . W2 . . W1 . h2"  # whoever goes for the other's HQ first wins


def recorded(players, seed, fog):
    entries = []
    game = played(players, entries.append, seed=seed, fog=fog).game
    return Record(game.start, [e for e in entries if isinstance(e, ActionEntry)], Adjudication())


def reviewed(players, seed, fog, effort=2000):
    record = recorded(players, seed, fog)
    return record, [judge(each, effort, record.adjudication) for each in played_turns(record)]


def test_passing_up_a_win_is_a_blunder_and_the_better_turn_wins():
    game = position(RACE, headquarters_health=15)
    game.end()
    (turn,) = judged(game)
    assert (turn.before, turn.after, turn.loss, turn.luck, turn.label) == (
        100,
        0,
        100,
        0,
        "blunder",
    )
    assert list(map(str, turn.better.calls)) == ["move W1 7 0", "seize W1"]
    assert commentary.explanation(turn) == "The better turn wins the game."


def test_the_turn_that_wins_gives_nothing_away():
    game = position(RACE, headquarters_health=15)
    game.do("move", (5, 0), (7, 0))
    game.do("seize", (7, 0))
    (turn,) = judged(game)
    assert (turn.after, turn.loss, turn.label, turn.better) == (100, 0, None, None)


def test_resigning_gives_away_all_that_was_left():
    game = position("h1 b1 W1 . . . . . . W2 b2 h2")
    game.do("resign")
    (turn,) = judged(game)
    assert turn.loss == turn.before > 20 and turn.after == turn.luck == 0


def test_an_ambush_is_luck_and_not_loss():
    def after_marching(hidden):
        game = position(f"h1 b1 B1 . . . {hidden} . . . . . b2 h2", fog=True, explored=True, gold=0)
        game.do("move", (2, 0), (7, 0))
        game.end()
        return judged(game)[0]

    clear, ambushed = after_marching(". . ."), after_marching("K2 K2 K2")
    assert ambushed.luck < -10 and abs(clear.luck) < 0.2
    assert ambushed.loss < 5 + clear.loss


def test_an_evaded_counter_is_luck():
    def after(roll):
        game = begun(
            position("h1 R1 W2 . . . . . . h2\nW1 . . . . . . . . W2", gold=0).set((1, 0), hp=4)
        )
        game.hit((1, 0), (2, 0), roll)
        if not game.state.result:
            game.end()
        return judged(game)[0], game.steps[0].events[0].evaded

    lucks = {evaded: turn.luck for turn, evaded in map(after, (0, 1))}
    assert lucks[True] > 0 == lucks[False]


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(6))
def test_what_a_player_could_not_see_does_not_change_its_judgement(seed):
    record = recorded(("tactician", "greedy"), seed, fog=True)
    game, random, compared = Game(record.start), Random(seed), 0
    for entries in [*record.turns()][:24]:
        seat, start = game.state.mover, game.fork()
        for entry in entries:
            play_recorded(game, entry)
        other = start.fork()
        state, enemy = other.state, 3 - seat
        unseen = state.board.walkable & ~state.board.grid.around(state.armies[seat], 13)
        unseen &= ~state.knowledge[seat].visible & ~sum(state.armies)
        if not unseen:
            continue
        tile = pick(random, tiles_in(unseen))
        state.place(Unit(enemy, "K", 99, tile, state.board.grid.points[tile], 18))
        state.gold[enemy] += 900
        update_knowledge(state, [enemy])
        other = other.fork()
        for each in (start, other):
            for entry in entries:
                each.play(entry.action, MedianDice())
        ours, theirs = (judged(each, 1500)[0] for each in (start, other))
        assert ours.true_chance != theirs.true_chance or ours.true_chance in (0, 100)
        of_the_truth = {"true_before", "true_chance", "reply"}
        assert ours.model_dump(exclude=of_the_truth) == theirs.model_dump(exclude=of_the_truth)
        compared += 1
    assert compared > 3


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(3))
def test_a_better_turn_can_be_replayed_from_its_calls(seed):
    record, turns = reviewed(("greedy", "tactician"), seed, fog=False)
    betters = [each.better for each in turns if each.better]
    for better in betters:
        game = Game(record.start)
        for entry in record.actions[: better.at]:
            play_recorded(game, entry)
        seat = game.state.mover
        for call in better.calls:
            view = game.view(seat)
            written = ToolCall(name=call.name, arguments=json.dumps(call.arguments))
            game.play(to_action(view, parse(written, view.rules.tools, view.rules)), MedianDice())
        assert not game.view(seat).to_move
    assert len(betters) > 5


@pytest.mark.parametrize(
    ("chances", "figures"),
    [
        # The best and the played chance in each segment; before, loss, luck and after.
        ([(0.6, 0.5), (0.4, 0.36)], (60, 14, -10, 36)),
        ([(0.6, 0.5), (0.8, 0.64)], (60, 20, 24, 64)),  # a fifth of what it had without the luck
        ([(0.04, 0.04), (0.6, 0.0)], (4, 4, 0, 0)),  # never more than it began with
        ([(0.6, 0.6), (0.3, 0.28)], (60, 2, -30, 28)),
        ([(0.5, 0.56), (0.4, 0.4)], (56, 0, -16, 40)),  # it found more than the search
    ],
)
def test_the_figures_of_a_turn_add_up(chances, figures, monkeypatch):
    """Loss is what falls within the segments, and luck what changes between them."""
    game = position("h1 b1 B1 . . . K2 K2 K2 . . . . . b2 h2", fog=True, explored=True, gold=0)
    game.do("move", (2, 0), (7, 0))  # into an ambush, which begins a second segment
    game.end()
    compare = judging._compare

    def with_chances(segments, *others):
        found, (best, played) = compare(segments, *others), chances[-len(segments)]
        lines = {"best": (found.best, best), "played": (found.played, played)}
        return found._replace(**{
            name: line._replace(value=line.value._replace(chance=chance))
            for name, (line, chance) in lines.items()
        })  # fmt: skip

    monkeypatch.setattr(judging, "_compare", with_chances)
    turn = judged(game)[0]
    assert (turn.before, turn.loss, turn.luck, turn.after) == figures


@pytest.mark.slow
def test_a_game_under_fog_has_both_good_luck_and_bad():
    _, turns = reviewed(("level-8", "level-10"), 1, fog=True)
    assert any(each.luck > 3 for each in turns) and any(each.luck < -3 for each in turns)


@pytest.mark.slow
def test_a_bad_player_that_is_crushed_does_not_look_accurate():
    def loss(player, opponent):
        games = [reviewed((player, opponent), seed, fog=False)[1] for seed in range(4)]
        return pooled(loss_sample([t for t in turns if t.seat == 1] for turns in games))

    assert loss("random", "level-20") > 1.2 * loss("tactician", "tactician")


def test_a_change_to_the_figures_needs_new_versions_of_the_caches():
    record, turns = reviewed(("tactician", "greedy"), 3, fog=True)
    figures = [
        [each.model_dump(mode="json") for each in part] for part in (count_habits(record), turns)
    ]
    versions = [version for _, version in FILES.values()]
    assert [*zip(versions, map(fingerprint, figures), strict=True)] == [
        (4, "e998b751bae4ad93"),
        (4, "1b9a4340348645e9"),
    ]


def test_the_better_turns_moves_in_another_order_lose_nothing(monkeypatch):
    game = position("h1 b1 W1 . . . . . W2 b2 h2\n. . W1 . . . . . W2 . .", gold=0)
    game.do("move", (2, 0), (3, 0))
    game.do("move", (2, 1), (3, 1))
    game.end()
    one, other, end = (step.action for step in game.steps)
    monkeypatch.setattr(judging, "_search", lambda *_, **__: [other, one, end])
    evaluate, seen = judging.evaluate_turns, []
    monkeypatch.setattr(
        judging, "evaluate_turns", lambda v, turns, *r: seen.append(turns) or evaluate(v, turns, *r)
    )
    assert judged(game)[0].loss == 0 and seen[0][0] == seen[0][1]


@pytest.mark.slow
def test_causes_add_up_and_the_punishing_reply_can_be_played():
    record, turns = reviewed(("greedy", "tactician"), 2, fog=True)
    assert all(sum(each.causes.values()) == pytest.approx(each.loss) for each in turns)
    assert all(each.loss <= each.before for each in turns)
    replies = [each for each in turns if each.reply]
    for turn in replies:
        game = Game(record.start)
        for entry in record.actions[: turn.reply.at]:
            play_recorded(game, entry)
        assert game.state.mover != turn.seat
        for action in turn.reply.actions:
            game.play(action, MedianDice())
    assert len(replies) > 3


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(4))
def test_env_refuses_no_call_of_the_best_turns_message(seed):
    with Env([None, "bot:greedy"], max_turns=12) as env:
        observation, steps = env.reset(seed=seed), 0
        while not observation.done:
            view = observation.view
            observation = env.step(best_turn(view, 1500).message(view))
            assert not observation.refusals
            steps += 1
    assert steps > 6


@pytest.mark.parametrize(
    ("turns", "size", "kind"), [(12, 9, "short"), (30, 13, "usual"), (30, 17, "large")]
)
def test_each_type_of_game_has_its_calibration(turns, size, kind):
    assert game_type(new_state(generate_map(1, size=size), max_turns=turns)) == kind
