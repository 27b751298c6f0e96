"""Records and entrants when the wording, the tools or the turn protocol change."""

import json
import shutil
from random import Random

import pytest

from llm_arena import MismatchError, leaderboard, play_match, resume_match, verify
from llm_arena.prompting.folders import find_pack
from llm_arena.runs.match.lineup import resolve
from tests.support import script
from tests.support.records import copy_for, later_protocol
from tests.support.runs import entries, replay
from tests.support.server import Server


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with Server() as server:
        server.brain = script.ending_separately
        players = [server.player("chat", "price_in=3", "price_out=15"), "bot:greedy"]
        out = tmp_path_factory.mktemp("m")
        return play_match(players, map="courtyard", seed=3, max_turns=4, out=out).dir


@pytest.fixture
def folder(original, server, tmp_path):
    server.brain = script.ending_separately
    copy = copy_for(server.url, original, tmp_path / "copy")
    (copy / "replay.json").unlink(), (copy / "result.json").unlink()
    return copy


def rewrite(folder, lines):
    (folder / "transcript.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def test_verify_says_when_it_did_not_render_the_prompts(original, cli):
    assert "not checked" not in cli("verify", original)[1]
    with later_protocol():
        assert verify(original).prompts_unchecked == 1
        status, out, _ = cli("verify", original)
    assert (status, "prompts and refusals were not checked" in out) == (0, True)


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("header", lambda entry: entry["start"]["rules"].update(tower_income=1)),
        ("reply", lambda entry: entry.update(cost=0.0)),
        ("reply", lambda entry: entry["calls"][0].update(name="resign")),
        ("call", lambda entry: entry.update(arguments="{}")),
        ("action", lambda entry: entry.update(rolls=[1])),
        ("action", lambda entry: entry["events"][0].pop("at")),
        ("action", lambda entry: entry.update(events=[])),
        ("action", lambda entry: entry.update(forced_by="call_limit")),
        ("result", lambda entry: entry.update(status="refused")),
        ("end", lambda entry: entry.update(winners=[1, 2])),
    ],
)
def test_rules_dice_cost_and_results_are_checked_under_any_protocol(folder, kind, change):
    lines = entries(folder)
    change(next(line for line in lines if line["type"] == kind))
    rewrite(folder, lines)
    with later_protocol(), pytest.raises(MismatchError):
        verify(folder)


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(3))
def test_a_game_cut_at_any_line_goes_on_under_a_later_protocol(folder, original, seed):
    lines = entries(folder)
    for cut in Random(seed).sample(range(1, len(lines)), 4):
        rewrite(folder, lines[:cut])
        with later_protocol():
            assert resume_match(folder).status == "finished", cut
            assert verify(folder).prompts_unchecked == 1
        assert entries(folder)[:cut] == lines[:cut]
        assert verify(folder).finished
        assert len(json.loads((folder / "result.json").read_text())["protocols"]) == 2


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(3))
def test_a_game_cut_at_any_line_goes_on_as_it_would_have(folder, original, seed):
    lines = entries(folder)
    for cut in Random(seed).sample(range(1, len(lines)), 4):
        rewrite(folder, lines[:cut])
        assert replay(resume_match(folder).dir)["actions"] == replay(original)["actions"], cut
        assert verify(folder).prompts_unchecked == 0


def test_a_later_protocol_gives_a_new_row_on_the_same_board(tourney, model):
    first = tourney([model("m"), "bot:greedy"])
    with later_protocol():
        second = tourney([model("m"), "bot:greedy"])
        (board,) = leaderboard(first.dir, second.dir).boards
    assert sorted(row.name[:3] for row in board.players) == ["bot", "m #", "m #"]


@pytest.mark.parametrize(
    ("edit", "is_same"),
    [
        (lambda text: "{# A comment. #}\n" + text, True),
        (lambda text: text + "\n{# Another. #}\n", True),
        (lambda text: text.replace("{% ", "{%   "), True),
        (lambda text: text + " Think first.", False),
    ],
)
def test_only_what_a_template_says_makes_a_new_entrant(edit, is_same, tmp_path):
    pack = shutil.copytree(find_pack("standard"), tmp_path / "pack")
    (pack / "turn.jinja").write_text(edit((pack / "turn.jinja").read_text()))
    edited, plain = resolve(f"chat:m,prompt={pack}"), resolve("chat:m")
    assert edited.templates != plain.templates
    assert (edited.fingerprint == plain.fingerprint) == is_same


def test_figures_of_another_method_are_set_beside_todays(tourney, cli):
    run = tourney(["bot:greedy", "bot:random"]).dir
    stored = json.loads((run / "leaderboard.json").read_text())
    stored["boards"][0]["players"][-1]["rating"] = 123.0
    (run / "leaderboard.json").write_text(json.dumps(stored))
    assert cli("verify", run)[0] == 1
    (run / "leaderboard.json").write_text(json.dumps(stored | {"method": "earlier"}))
    status, out, _ = cli("verify", run)
    assert (status, "rating 123.0" in out, "by today's" in out) == (0, True, True)


def test_a_result_of_other_inputs_or_method_is_worked_out_again(tourney):
    run = tourney(["bot:greedy", "bot:random"], max_turns=8).dir
    true = leaderboard(run).players[0].wins
    for change in ({"method": "earlier"}, {"inputs": {"transcript.jsonl": "another"}}):
        for path in run.glob("games/*/result.json"):
            stale = json.loads(path.read_text()) | {"winners": [], "places": [1.5, 1.5]}
            path.write_text(json.dumps(stale | change))
        assert leaderboard(run).players[0].wins == true > 0
