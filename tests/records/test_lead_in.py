"""A game that goes on from another: what each seat still knows, and games of one turn."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from llm_arena import Env, play_match, verify
from llm_arena.game.entries import ActionEntry, MessageEntry
from llm_arena.game.journal import news
from llm_arena.game.turns.calls import to_call
from llm_arena.players.bots.champion import Champion
from llm_arena.players.scripts import Script
from llm_arena.records.header import new_header
from llm_arena.records.recorder import Recorder
from llm_arena.records.replay import read_replay
from llm_arena.records.summary import Summariser, read_summary
from llm_arena.records.transcript import read_transcript
from llm_arena.results.analysis.games import GameFile, Record
from llm_arena.results.analysis.segments import played_turns
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.match.setup import set_up
from llm_arena.support.errors import InputError, MismatchError
from llm_arena.ui.replay.loading import load_review
from tactics_engine.actions import END_TURN, RESIGN
from tests.support.examples import EXAMPLES
from tests.support.runs import entries, replay

BOTS = ["bot:greedy", "bot:tactician"]


def says(*calls):
    written = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return {"tool_calls": [{"id": "1", "type": "function", "function": each} for each in written]}


def play_with_notes(env, seed):
    """Random orders. Some turns end with the last order's reply, and some are ended by a limit."""
    random, obs = Random(seed), env.reset(seed=seed)
    while not obs.done:
        end = ("end_turn", json.dumps({"notes": f"note {random.random()}"}))
        orders = [a for a in obs.view.legal_actions() if a.kind not in ("cancel", "resign", "wait")]
        orders.remove(END_TURN)
        if (obs.turn, obs.seat) == (3, 1):
            obs = env.step({"content": "Hm."})
        elif not orders:
            obs = env.step(says(end))
        else:
            call = to_call(obs.view, max(random.sample(orders, min(3, len(orders))), key=towards))
            obs = env.step(says((call.name, call.arguments), *[end] * (random.random() < 0.25)))
    env.close()
    return env.dir


def towards(action):
    return -sum(abs(each - 4) for each in action.target or (4, 4))


def transcript(folder):
    return read_transcript(folder / "transcript.jsonl")


def openings(folder):
    """The message that began each prompted turn, by the index of the turn's first action."""
    return {
        turn.of(ActionEntry)[0].index: told[0]
        for turn in transcript(folder).turns()
        if (told := [each.text for each in turn.of(MessageEntry) if each.role == "user"])
    }


def first_message(source, at, **options):
    with Env([None, None], memory="recent", start_from=source, at=at, **options) as env:
        return env.reset(seed=5).messages[-1]["content"]


@pytest.fixture(scope="module")
def noted(tmp_path_factory):
    out = tmp_path_factory.mktemp("noted")
    return play_with_notes(Env([None, None], memory="recent", map="small", max_turns=8, out=out), 3)


@pytest.fixture(scope="module")
def bots(tmp_path_factory):
    out = tmp_path_factory.mktemp("bots")
    return play_match(BOTS, map="small", seed=2, max_turns=9, out=out).dir


def turn_start(folder, turn, seat=1):
    played = replay(folder)["actions"]
    return next(n for n, each in enumerate(played) if (each["turn"], each["seat"]) == (turn, seat))


@pytest.mark.slow
def test_every_turn_begins_with_the_prompt_that_it_had(noted, cli):
    had = openings(noted)
    for part in ("was at", "Your notes", "Since your", "was ended for you"):
        assert any(part in text for text in had.values()), part
    for at, text in had.items():
        assert first_message(noted, at) == text
    assert cli("prompts", "show", noted, "--at", at, "--memory", "recent")[1] == text + "\n"


def test_any_record_of_the_game_serves_but_a_lone_replay_has_no_notes(noted, tmp_path):
    at, text = [*openings(noted).items()][-1]
    renamed = shutil.copy(noted / "transcript.jsonl", tmp_path / "game.jsonl")
    for source in (noted / "transcript.jsonl", noted / "replay.json", renamed):
        assert first_message(source, at) == text
    lone = first_message(shutil.copy(noted / "replay.json", tmp_path), at)
    assert "Your notes" in text and "Your notes" not in lone
    assert lone.split("Terrain")[1] == text.split("Terrain")[1].split("\n\nYour notes")[0]


@pytest.mark.slow
def test_a_game_that_was_itself_begun_in_mid_turn_passes_it_all_on(noted, tmp_path):
    env = Env([None, None], memory="recent", start_from=noted, at=turn_start(noted, 4) + 1,
              max_turns=9, out=tmp_path)  # fmt: skip
    second = play_with_notes(env, 4)
    assert verify(second).finished and replay(second)["actions"][0]["turn"] == 4
    for at, text in openings(second).items():
        assert first_message(second, at) == text


def test_odds_and_the_turn_limit_apply_from_the_game_itself(bots, tmp_path):
    at, players = turn_start(bots, 4), ["bot:greedy,odds=300", "bot:tactician"]
    second = play_match(players, start_from=bots, at=at, max_turns=7, seed=1, out=tmp_path).dir
    start, before = transcript(second).header.opening(), read_replay(bots).game_before(at).state
    assert (start.odds, start.max_turns, start.gold) == ({1: 300}, 7, before.gold)
    assert verify(second, bots=True).actions == len(entries(second, "action"))
    third = set_up(BOTS, start_from=second, at=turn_start(second, 6))
    assert len(third.lead_in.games) == 2 and not third.new_loop(print).game.state.odds
    assert load_review(second).start == start


def test_the_id_and_the_rotation_depend_on_it(bots):
    header = set_up(BOTS, start_from=bots, at=30, seed=1)
    bare = header.model_copy(update={"lead_in": type(header.lead_in)()})
    with_it, without = (Summariser(each).summary() for each in (header, bare))
    assert with_it.id != without.id and with_it.start != without.start
    assert not header.is_same_game(bare)


@pytest.mark.parametrize("file", ["transcript.jsonl", "replay.json"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda game: game["actions"].pop(),
        lambda game: game["actions"].pop(0),
        lambda game: game["actions"][0].update(rolls=[0]),
        lambda game: game["start"].pop("terrain"),
    ],
)
def test_verify_checks_it(bots, tmp_path, file, damage):
    game = play_match(BOTS, start_from=bots, at=turn_start(bots, 3), max_turns=4, out=tmp_path).dir
    text = (game / file).read_text()
    head, rest = text.split("\n", 1) if file.endswith("l") else (text, "")
    damage((data := json.loads(head))["lead_in"]["games"][0])
    (game / file).write_text(f"{json.dumps(data)}\n{rest}")
    with pytest.raises(MismatchError, match="lead-in"):
        verify(game / file)


def test_a_searching_bot_has_the_history_that_the_seat_would_have(bots):
    whole = [*played_turns(Record.of(transcript(bots)))][-2]
    header = set_up(BOTS, start_from=bots, at=whole.segments[0].first)
    champion = Champion(Random(0))
    champion.next_action = lambda view: END_TURN
    script = Script("", lambda random: champion, 0, whole.seat, slow=False, lead_in=header.lead_in)
    script.choose(view := header.new_loop(print).game.view(whole.seat))
    champion.recall_view(view)
    assert champion._history == whole.segments[0].history and champion._history.prices


def play_one_turn(source, first, out, last=None):
    """A game of the one turn that begins with that action, played as it was, or as `last` says."""
    record = Record.of(transcript(source))
    header = new_header(
        [resolve(each) for each in BOTS], record.start, map_name="small", seed=2, budget=None,
        lead_in=[each.action for each in record.actions[:first]], one_turn=True,
    )  # fmt: skip
    actions = iter([last] if last else (each.action for each in record.actions[first:]))
    with Recorder.create(out, header) as recorder:
        loop = header.new_loop(recorder.write)
        while seat := loop.advance():
            seat.act(next(actions))
        recorder.finish()
    return loop


@pytest.mark.parametrize("seat", [1, 2])
def test_a_game_of_one_turn_is_that_turn_of_the_whole_game(bots, tmp_path, seat):
    first, whole = turn_start(bots, 6, seat), played_turns(Record.of(transcript(bots)))
    wanted = next(each for each in whole if (each.turn, each.seat) == (6, seat))
    wanted = wanted._replace(segments=[replace(s, first=s.first - first) for s in wanted.segments])
    loop = play_one_turn(bots, first, tmp_path)
    summary = read_summary(tmp_path)
    assert (summary.winners, summary.reason, summary.one_turn) == ([], "one_turn", True)
    assert summary.fingerprint != read_summary(bots).fingerprint and verify(tmp_path).finished
    lone = shutil.copy(tmp_path / "replay.json", tmp_path / "lone.json")
    for path in (tmp_path, lone):
        assert "stopped after one" in load_review(path).headline
    for record in (Record.of(transcript(tmp_path)), GameFile.of_replay(read_replay(lone)).read()):
        (turn,) = played_turns(record)
        assert turn == wanted._replace(reply=None, incomes=turn.incomes, ply=0)
    original, begun = read_replay(bots), transcript(tmp_path).header.new_loop(print).game
    had = news(original.game_before(first), seat, original.forced_by)
    assert news(begun, seat, begun.forced_by) == had and loop.game.state.max_turns == 9


def test_the_rules_may_end_it_within_the_turn(bots, tmp_path):
    outcome = play_one_turn(bots, turn_start(bots, 2), tmp_path, last=RESIGN).outcome
    assert (outcome.winners, outcome.reason) == ((2,), "resignation") and verify(tmp_path).finished


def test_a_record_of_one_turn_cannot_go_on(bots, tmp_path):
    play_one_turn(bots, turn_start(bots, 8), tmp_path)
    data = replay(tmp_path)
    data["actions"] += replay(bots)["actions"][turn_start(bots, 8, 2) :]
    (tmp_path / "longer.json").write_text(json.dumps(data))
    with pytest.raises(MismatchError, match="has ended before"):
        verify(tmp_path / "longer.json")


def test_a_lead_in_may_not_end_the_game():
    header = set_up(BOTS, map="small")
    with pytest.raises(InputError, match="ends the game"):
        new_header(
            header.players, header.opening(), map_name="", seed=0, budget=None, lead_in=[RESIGN]
        )


def test_version_2_opens_as_version_3_with_no_lead_in(bots):
    example = EXAMPLES / "model-vs-master"
    assert (entries(example)[0]["version"], replay(example)["version"]) == (2, 2)
    assert (entries(bots)[0]["version"], replay(bots)["version"]) == (3, 3)
    for head in (transcript(example).header, read_replay(example).head):
        assert (head.version, bool(head.lead_in), head.one_turn) == (3, False, False)
    assert not {"lead_in", "one_turn"} & {*entries(bots)[0], *replay(bots)}


def test_each_of_upstreams_games_can_be_gone_on_from(shared):
    for path in sorted((shared / "upstream/replays").rglob("*.json"))[::12]:
        game = read_replay(path).game_before(40)
        header = set_up(["bot:greedy"] * len(game.state.seats), start_from=path, at=40)
        assert len(header.new_loop(print).game.earlier) == 40


def test_a_stored_game_of_version_3_keeps_its_lead_in():
    folder = Path(__file__).parent / "version-3/continued"
    assert entries(folder)[0]["version"] == 3 and verify(folder, bots=True).finished
    assert len(transcript(folder).header.new_loop(print).game.earlier) == 20
