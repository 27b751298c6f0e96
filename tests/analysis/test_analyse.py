"""The command, its caches, and where else a review shows."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from llm_arena import Env, InputError, analyse, compare, play_match, run_tournament, verify
from llm_arena.results.analysis import running
from llm_arena.results.analysis.habits import HABITS
from llm_arena.results.analysis.judgements import Call, message_of
from llm_arena.results.export.exporting import select
from llm_arena.runs.verification import find_records
from llm_arena.support.errors import MismatchError
from llm_arena.support.text import fingerprint
from llm_arena.ui.replay.loading import load_review
from tests.support.hostile import HOSTILE
from tests.support.records import VERSION_1

QUICK = 1000
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("analysis")]


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    settings = {"players": [f"bot:random,name={HOSTILE}", "bot:greedy"], "seeds": 2}
    folder = tmp_path_factory.mktemp("analysed") / "run"
    run_tournament(settings | {"maps": ["small"], "max_turns": 8}, out=folder, workers=1)
    analyse(folder, effort=QUICK)
    return folder


@pytest.fixture
def run(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "run")


@pytest.fixture
def searched(monkeypatch):
    """The games that are handed to the search."""
    games, usual = [], running._searches
    monkeypatch.setattr(running, "_searches", lambda g, *rest: games.extend(g) or usual(g, *rest))
    return games


def test_the_json_has_each_player_and_each_turn(cli, run, searched):
    status, out, _ = cli("analyse", run, run / "games", "--effort", QUICK, "--json")
    result = json.loads(out)
    better, worse = result["players"]
    assert (status, searched, better["name"], worse["name"]) == (0, [], "bot:greedy", HOSTILE)
    assert worse["low"] < worse["loss"] < worse["high"] and better["loss"] < worse["loss"]
    assert tuple(worse["habits"]) == HABITS and worse["games"] == 4
    turns = [
        t for g in result["games"] for t in g["turns"] if g["players"][t["seat"] - 1] == HOSTILE
    ]
    assert worse["turns"] == len(turns)
    turns = [each for each in turns if each["open"]]
    assert worse["blunders"] == sum(each["loss"] >= 20 for each in turns)
    mean = sum(each["loss"] for each in turns) / sum(each["weight"] for each in turns)
    assert worse["loss"] == round(mean, 2)
    assert [*worse["causes"]] == ["purchases", "attacks", "exposure", "captures", "other"]
    assert sum(worse["causes"].values()) == pytest.approx(worse["loss"], abs=0.03)


def test_the_terminal_links_to_pages_and_keeps_names_as_text(cli, run):
    assert "Costliest causes" not in cli("analyse", run, "--effort", QUICK)[1]
    out = cli("analyse", run, "--effort", QUICK, "--bots")[1]
    links = [line.strip() for line in out.splitlines() if "file://" in line]
    assert links and all(Path(each[7:].partition("#")[0]).is_file() for each in links)
    assert "\x1b" not in out and "it gives away" in out


@pytest.mark.parametrize("damage", ["delete", "edit", "tear", "swap"])
def test_only_a_game_without_a_sound_cache_is_judged_again(run, searched, damage):
    first, second, *_ = sorted(run.glob("games/*/analysis.json"))
    text = first.read_text()
    first.unlink()
    others = {"edit": text.replace("0.0", "0.1", 1)}
    others |= {"tear": text[:50], "swap": second.read_text()}
    if damage in others:
        first.write_text(others[damage])
    analyse(run, effort=QUICK, workers=1)
    assert (len(searched), first.read_text()) == (1, text)


def test_a_stopped_analysis_keeps_the_games_that_it_finished(run, searched):
    def stop(done, games):
        if done > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        running.review_paths([run], False, QUICK + 1, 1, stop)
    analyse(run, effort=QUICK + 1, workers=1)
    assert len(searched) == 4 + 2


def test_a_game_that_a_person_has_yet_to_finish_is_never_reviewed(cli, run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("end\nend\n"))
    cli("match", "human", "bot:greedy", "--out", "paused")
    shutil.copy("paused/replay.json", "copy.json")
    shutil.copy("paused/transcript.jsonl", "copy.jsonl")
    for path in ("paused", "paused/replay.json", "copy.json", "copy.jsonl"):
        status, out, err = cli("analyse", path)
        assert (status, out) == (2, "") and "still being played" in err
    status, out, err = cli("analyse", ".", "--habits-only")
    assert status == 0 and "human" not in out and "Left out: 1 game" in err
    assert not list(Path("paused").glob("[ah]*.json"))


def test_old_and_upstreams_records_are_reviewed(shared, tmp_path):
    shutil.copytree(VERSION_1, tmp_path / "old")
    shutil.copytree(shared / "model-games", tmp_path / "old/models")
    assert sum(bool(game.turns) for game in analyse(tmp_path / "old", effort=QUICK).games) > 3
    (tmp_path / "theirs").mkdir()
    replay = Path(shutil.copy(shared / "upstream/replays/06-starter.json", tmp_path / "theirs"))
    (game,) = analyse(replay.parent, effort=QUICK).games
    assert len(load_review(replay).judgements) == len(game.turns) > 4
    assert find_records(replay.parent) == [replay]


@pytest.mark.parametrize(
    ("options", "words"), [({"effort": 0}, "effort takes"), ({"workers": 0}, "workers takes")]
)
def test_bad_options_are_named(run, options, words):
    with pytest.raises(InputError, match=words):
        analyse(run, **options)


def test_a_folder_without_games_is_named(cli):
    assert "No match, run or replay is in ." in cli("analyse", ".")[2]


def test_habits_are_shown_unasked(cli, run, searched):
    match = cli("match", "bot:random", "bot:greedy", "--seed", 1, "--max-turns", 6)[1]
    assert re.search(r"idle gold in \d+ turns", match) and "Review it: llm-arena analyse" in match
    assert "Abandoned seizures" in cli("leaderboard", run)[1]
    options = "--max-pairs", 3, "--max-turns", 8, "--workers", 1
    compared = cli("compare", "bot:level-2", "bot:greedy", *options)[1]
    assert "bot:level-2 leaves gold unspent in" in compared and not searched


def test_a_large_run_shows_a_sample_of_its_games(cli, run, monkeypatch):
    monkeypatch.setattr(running, "SAMPLE", 3)
    assert "These are from 3 of the 4 games." in cli("leaderboard", run)[1]


def test_each_entrant_has_a_page_whose_links_lead_to_analysed_games(cli, run):
    cli("leaderboard", run, "--html", "site")
    pages = re.findall(r'href="(entrant-\w+\.html)"', Path("site/index.html").read_text())
    assert len(set(pages)) == 2 and verify("site").games == 4
    for text in (Path("site", each).read_text() for each in pages):
        games = re.findall(r'href="(games/[^"]*)/replay.html#turn=\d+&amp;view=[12]', text)
        assert games and all(load_review(Path("site", each)).judgements for each in games)
        assert "<script" not in text and "The costliest" in text


def test_the_export_has_the_course_of_each_game(cli, run):
    cli("export", run, "--format", "jsonl")
    games, turns, events, chat = (
        [*map(json.loads, Path(f"export/{name}.jsonl").read_text().splitlines())]
        for name in ("games", "turns", "events", "chat")
    )
    scores = []
    for seat in games:
        result = json.loads(Path(seat["dir"], "replay.json").read_text())["result"]
        own = [t for t in turns if (t["game_id"], t["seat"]) == (seat["game_id"], seat["seat"])]
        if result["scores"]:
            scores.append((seat["score"], result["scores"][seat["seat"] - 1]))
        assert own[0]["gold"] + own[0]["material"] == 250 * seat["seat"]
    assert scores and all(exported == recorded for exported, recorded in scores)
    died = [e for e in events if e["type"] == "died" and e["unit_seat"] != e["seat"]]
    taken = [e for e in events if e["type"] == "seized" and json.loads(e["details"])["captured"]]
    assert sum(each["kills"] for each in turns) == len(died) > 0
    assert sum(each["captures"] for each in turns) == len(taken) > 0
    assert {each["result"] for each in chat} == {"win", "loss"}


def test_max_loss_keeps_the_good_turns_and_analyses_what_it_must(cli, tmp_path):
    play_match(["bot:random", "bot:greedy"], seed=1, max_turns=3, fog=False, out="game")
    cli("export", "game", "--out", "all")
    rows = csv.DictReader(Path("all/turns.csv").read_text().splitlines())
    assert {row["loss"] for row in rows} == {""}
    cli("export", "game", "--max-loss", 3)
    kept = [json.loads(line)["loss"] for line in Path("export/chat.jsonl").read_text().splitlines()]
    losses = [each.loss for each in analyse("game").games[0].turns if each.before >= 10]
    assert kept == [each for each in losses if each <= 3] != losses


def test_max_loss_leaves_out_hopeless_turns_and_uses_the_analysis_that_there_is(cli, run, searched):
    cli("export", run, "--max-loss", 2, "--format", "jsonl")
    games, chat = (
        [*map(json.loads, Path(f"export/{name}.jsonl").read_text().splitlines())]
        for name in ("games", "chat")
    )
    turns = [turn for game in analyse(run, effort=QUICK).games for turn in game.turns]
    assert not searched and any(turn.loss <= 2 and turn.before < 5 for turn in turns)
    assert chat and all(each["before"] >= 10 and 0 <= each["weight"] <= 1 for each in chat)
    assert sorted(Counter(each["pair_id"] for each in games).values()) == [4, 4]


@pytest.mark.parametrize(("truth", "is_kept"), [(2, False), (98, True)])
def test_max_loss_leaves_out_a_lost_game_that_the_player_thought_open(truth, is_kept):
    turn = {"before": 40, "loss": 1, "open": False, "true_chance": truth}
    assert select([], False, "any", 2, "standard").takes_loss(turn) == is_kept


def test_max_loss_refuses_games_that_have_no_loss(cli):
    play_match(["bot:random", "bot:greedy"], rules="heights", max_turns=1, out="game")
    assert "the search has no model of" in cli("export", "game", "--max-loss", 3)[2]


def test_another_effort_loses_no_analysis(cli, run, searched):
    game, table = next(run.glob("games/*")), cli("leaderboard", run)[1]
    analyse(game, effort=QUICK + 1, workers=1)
    assert cli("leaderboard", run)[1] == table
    analyse(game, effort=QUICK - 1, workers=1)
    assert json.loads((game / "analysis.json").read_text())["effort"] == QUICK + 1
    analyse(game, effort=QUICK + 1, workers=1)
    assert len(searched) == 2


def test_publishing_again_keeps_a_sites_deeper_analysis(cli, run):
    cli("leaderboard", run, "--html", "site")
    game = next(Path("site").glob("games/*"))
    analyse(game, effort=QUICK + 1, workers=1)
    cli("leaderboard", run, "--html", "site")
    assert json.loads((game / "analysis.json").read_text())["effort"] == QUICK + 1


@pytest.mark.parametrize("out", [(), ("--out", "more")])
def test_adding_a_player_keeps_the_reviews(cli, run, out):
    told = cli("tournament", run, "--add", "bot:level-1", "--workers", 1, *out)[1]
    assert re.search(r"bot:greedy +4 +\d+ +[\d.]+ +[\d.]+ to", told)


@pytest.mark.parametrize("sealed", [False, True])
def test_verify_finds_an_edited_analysis(run, sealed):
    path = next(run.glob("games/*/analysis.json"))
    assert verify(path.parent, bots=True).finished
    stored = json.loads(path.read_text())
    checksum = stored.pop("checksum")
    stored["turns"][2]["loss"] += 1
    path.write_text(json.dumps(stored | {"checksum": fingerprint(stored) if sealed else checksum}))
    with pytest.raises(MismatchError, match=r"analysis\.json"):
        verify(run if sealed else path.parent, bots=True)


def test_against_great_odds_there_is_too_little_to_judge(cli):
    for seed in (1, 2):
        play_match(["bot:random", "bot:greedy,odds=300"], seed=seed, out=f"games/{seed}")
    players = analyse("games", effort=QUICK, workers=1).players
    assert [(each.loss, each.causes) for each in players] == [(None, None)] * 2
    assert "too little to judge" in cli("analyse", "games", "--effort", QUICK)[1]


@pytest.fixture
def judging_unasked(monkeypatch):
    monkeypatch.setattr("llm_arena.results.analysis.sample.JUDGED_SEEDS", 2)


def test_rate_ends_with_the_report_from_the_players_own_turns(cli, judging_unasked):
    out = cli("rate", "bot:level-3", "--margin", 700, "--workers", 1, "--out", "rated")[1]
    titles = "Rating", "Faults of protocol", "Costliest causes", "What it buys and uses", "Cost"
    assert re.findall(r"^  ([A-Z][a-z ]+)$", out, re.MULTILINE) == [*titles]
    page = Path(re.search(r"The page: (.*)", out)[1]).read_text()
    assert all(f"<h3>{title}</h3>" in page for title in titles) and "it gives away" in page
    caches = [json.loads(each.read_text()) for each in Path("rated").glob("games/*/analysis.json")]
    assert sorted(each["seats"] for each in caches) == [[1], [1], [2], [2]]


def test_compare_gives_the_paired_difference_in_loss(cli, judging_unasked):
    options = "--max-pairs", 3, "--max-turns", 5, "--workers", 1, "--json"
    gap = json.loads(cli("compare", "bot:random", "bot:level-19", *options)[1])["loss_difference"]
    assert gap["pairs"] == 2 and gap["low"] < gap["difference"] < gap["high"]
    assert gap["difference"] > 5
    result = compare("bot:random", "bot:level-19", max_pairs=3, max_turns=5, workers=1)
    assert result.to_dict()["loss_difference"] == gap
    assert result.tables["summary"][0]["loss_difference_low"] == gap["low"]


def test_a_page_that_is_older_than_the_analysis_is_written_again(cli):
    cli("match", "bot:random", "bot:greedy", "--max-turns", 2, "--out", "game")
    analyse("game", effort=QUICK, workers=1)
    cli("analyse", "game", "--effort", QUICK, "--json")
    assert 'true_chance":' in Path("game/replay.html").read_text()


def test_a_games_review_explains_the_entrants_turns_and_not_the_bots(cli):
    with Env([None, "bot:random"], out="game", fog=False, max_turns=4) as env:
        observation = env.reset(seed=1)
        while not observation.done:
            observation = env.step(message_of([Call(name="end_turn", arguments={"notes": ""})]))
    options = "game", "--effort", QUICK, "--workers", 1
    assert "bot:random gave away" in cli("analyse", *options, "--bots")[1]
    out = cli("analyse", *options)[1]
    assert "bot:random gave away" not in out and re.search(r"^Turn \d: .* gave away", out, re.M)


def test_a_forfeit_is_named_among_the_faults(tmp_path):
    with Env([None, "bot:greedy"], out=tmp_path / "game", fog=False) as env:
        observation = env.reset(seed=1)
        while not observation.done:
            observation = env.step({"role": "assistant", "content": "Hm."})
    analysis = analyse(tmp_path / "game", effort=QUICK, workers=1)
    (game,), (idler,) = analysis.games, [p for p in analysis.players if p.name != "bot:greedy"]
    assert game.turns[-1].better["why"].startswith("Its faults forfeited")
    assert "(player 1) went from" in game.summary
    said = " ".join(idler.summary)
    assert "It forfeited 1 game of 1." in said and "It never called a tool" in said


def test_workers_start_while_a_screen_has_replaced_standard_error():
    code = (
        "import io, sys; from llm_arena.support.processes import map_in_workers;"
        "sys.stderr = type('Screen', (io.StringIO,), {'fileno': lambda self: -1})();"
        "print(*map_in_workers(abs, [-1], least=1))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout == b"1\n"
