import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tactics_engine import generate_map, parse_map
from tests.support.runs import entries, replay
from tests.support.server import Say

BOTS = ["match", "bot:greedy", "bot:random"]


def test_a_bot_match_shows_the_board_the_winner_and_the_records(cli):
    status, out, err = cli(*BOTS, "--seed", 1, "--map", "courtyard")
    assert (status, err) == (0, "")
    assert "bot:greedy (player 1) wins" in out and "h1" in out
    (folder,) = Path("transcripts").iterdir()
    assert str(folder / "transcript.jsonl") in out
    assert cli("verify", "transcripts")[0] == 0


def test_json_is_one_object_with_the_promised_fields(cli, server):
    status, out, _ = cli(
        "match", server.player("chat"), "bot:random", "--max-turns", 2, "--json", "--out", "m"
    )
    result = json.loads(out)
    assert (status, result["status"], result["turns"], result["dir"]) == (0, "finished", 2, "m")
    assert {"winners", "reason"} <= set(result)
    model, bot = result["players"]
    assert (model["requests"], model["input_tokens"], model["output_tokens"]) == (2, 6000, 400)
    assert (model["cost"], bot["cost"], bot["name"], bot["refused"]) == (0, 0, "bot:random", 0)
    assert model["calls"] == len([e for e in entries(Path("m"), "call") if e["seat"] == 1])
    assert [turn["input_tokens"] for turn in model["by_turn"]] == [3000, 3000]


def test_options_reach_the_game(cli):
    Path("rich.toml").write_text("starting_gold = 901\n[unit_data.W]\ncost = 7\n")
    Path("my map.csv").write_text("h_1,b_1,p,b_2,h_2\n")
    cli(
        *BOTS,
        "--rules",
        "rich.toml",
        "--map",
        "my map.csv",
        "--no-fog",
        "--max-turns",
        3,
        "--out",
        "m",
    )
    start = replay(Path("m"))["start"]
    assert (start["fog"], start["max_turns"], start["terrain"]) == (False, 3, ["hbpbh"])
    assert (start["rules"]["name"], start["players"][0]["gold"]) == ("rich", 901)


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["bot:greedy"], "2 to 4 players"),
        (["greedy", "bot:random"], "Did you mean bot:greedy?"),
        (["bot:gredy", "bot:random"], "bot:random, bot:greedy"),
        (["gpt-6-luna", "bot:random"], "openai:MODEL"),
        (["openai", "bot:random"], "Write openai:MODEL"),
        (["litellm:gemini", "bot:random"], "PROVIDER/MODEL"),
        (["litellm:gemni/x", "bot:random"], "Did you mean 'gemini'"),
        (["openai:gpt-6-luna", "bot:random"], "OPENAI_API_KEY is not set"),
        (["anthropic:claude-haiku-5-5", "bot:random"], "ANTHROPIC_API_KEY is not set"),
        (["chat:m", "bot:random"], "base_url="),
        (["litellm:gemini/gemini-3.8-flash", "bot:random"], "GEMINI_API_KEY"),
        (["chat:m,key_env=NOT_SET", "bot:random"], "NOT_SET is not set"),
        (["chat:m,baseurl=x", "bot:random"], "Did you mean base_url?"),
        (["chat:m,base_url=localhost:1", "bot:random"], "full address"),
        (["chat:m,max_tokens=lots", "bot:random"], "max_tokens is wrong"),
        (["chat:m,price_in=1", "bot:random"], "both price_in= and price_out="),
        (["chat:m,extra=3", "bot:random"], "JSON object"),
        (['chat:m,extra={"stream":true}', "bot:random"], "cannot set stream"),
        (["chat:m,prompt=standrd", "bot:random"], "Did you mean 'standard'"),
        (["chat:m,terse", "bot:random"], "NAME=VALUE"),
        ([*BOTS[1:], "--map", "frod"], "Did you mean 'ford'"),
        ([*BOTS[1:], "--map", "no.csv"], "Cannot read no.csv"),
        ([*BOTS[1:], "--map", "trefoil"], "for 3 players"),
        ([*BOTS[1:], "--map", "."], "Cannot read"),
        ([*BOTS[1:], "--rules", "clasic"], "Give classic"),
        ([*BOTS[1:], "--teams", "2v2"], "four players"),
        ([*BOTS[1:], "--max-turns", "0"], "1 to 10,000"),
        ([*BOTS[1:], "--budget", "-1"], "dollars"),
    ],
)
def test_bad_input_gets_one_line_with_the_cure_and_leaves_nothing(cli, arguments, cure):
    status, out, err = cli("match", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cure in err
    assert not list(Path().iterdir())


def test_nothing_is_spent_before_a_later_player_is_found_wrong(cli, server):
    assert cli("match", server.player("chat"), "openai:gpt-6-luna")[0] == 2
    assert server.requests == []


def test_a_template_error_is_found_before_anything_is_spent(cli, server):
    Path("mine").mkdir()
    for path in (Path(__file__).parents[2] / "prompts/standard").iterdir():
        Path("mine", path.name).write_text(
            path.read_text().replace("game.gold }}, income", "game.gld }}")
        )
    status, _, err = cli("match", server.player("chat"), server.player("chat", "prompt=mine"))
    assert (status, server.requests) == (2, [])
    assert "mine/turn.jinja, line 4" in err


def test_a_rules_file_may_wrap_its_overrides_but_holds_no_match_options(cli):
    Path("a.json").write_text('{"engine_overrides": {"starting_gold": 7}}')
    cli(*BOTS, "--rules", "a.json", "--max-turns", 1, "--out", "m")
    assert replay(Path("m"))["start"]["players"][0]["gold"] == 7
    Path("b.toml").write_text("fog = false")
    assert "Give --fog or --no-fog" in cli(*BOTS, "--rules", "b.toml")[2]


def test_out_never_overwrites(cli):
    cli(*BOTS, "--max-turns", 1, "--out", "m")
    before = Path("m/transcript.jsonl").read_bytes()
    status, _, err = cli(*BOTS, "--out", "m")
    assert (status, Path("m/transcript.jsonl").read_bytes()) == (2, before)
    assert "already holds a match" in err


def test_names_and_model_text_stay_text(cli, server):
    hostile = "\x1b[2J[bold]../x"
    server.queue.append(Say([(hostile, {})], edit=lambda body: body.update(model=hostile)))
    status, out, err = cli(
        "match", server.player("chat", f"name={hostile}"), "bot:random", "--max-turns", 1
    )
    assert status == 0
    assert "\x1b" not in out + err
    assert "\\x1b[2J[bold]../x" in out
    assert [path.parent for path in Path().glob("*/*/replay.json")] == list(
        Path("transcripts").iterdir()
    )


def test_verify_exits_with_one_for_a_difference_and_two_for_no_record(cli):
    cli(*BOTS, "--max-turns", 2, "--out", "m")
    Path("bad.json").write_text(
        Path("m/replay.json").read_text().replace('"gold": 250}', '"gold": 251}')
    )
    status, out, _ = cli("verify", "m", "bad.json")
    assert status == 1
    assert re.search(r"FAILED bad.json: in action \d+", out) and "1 of 2" in out
    Path("junk.json").write_text("[")
    assert [cli("verify", path)[0] for path in ("junk.json", "absent.json")] == [2, 2]


def test_maps(cli):
    assert "crossfire     12x12, 2v2" in cli("maps", "list")[1]
    assert parse_map(cli("maps", "generate", "--seed", 5)[1]) == generate_map(5)
    assert [cli("maps", "generate", "--out", "a.csv")[0] for _ in range(2)] == [0, 2]
    assert "a.csv: 13x13, 1v1" in cli("maps", "show", "a.csv")[1]
    Path("b.csv").write_text("h_1,w,h_2")
    assert cli("maps", "show", "b.csv")[1].count("Warning") == 3
    assert "cannot build" in cli(*BOTS, "--map", "b.csv")[2]
    Path("c.csv").write_text("h_1,z,h_2")
    assert "c.csv: Row 1, column 2" in cli("maps", "show", "c.csv")[2]


def test_prompts_show(cli):
    cli(*BOTS, "--max-turns", 2, "--out", "m")
    assert cli("prompts", "show", "m/replay.json", "--at", 0)[1].startswith("Turn 1 of 2.")
    system, tools = cli("prompts", "show", "m/replay.json", "--system")[1].strip().rsplit("\n\n", 1)
    assert system.startswith("You are player 1") and len(json.loads(tools)) == 15
    assert cli("prompts", "show", "m/replay.json", "--at", 999)[0] == 2


@pytest.mark.sample(1)
@pytest.mark.parametrize("arguments", [["--help"], [*BOTS, "--max-turns", "2"]])
def test_no_provider_sdk_is_imported(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "llm_arena", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "tactics_engine" in imported
    assert not imported & {"openai", "anthropic", "litellm", "torch", "transformers"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tour", ["tournament"]),
        ("match --map f", ["ford", "four-winds"]),
        ("play --rules h", ["heights"]),
        ("match bot : g", ["greedy"]),
        ("prompts new x --extends t", ["terse"]),
    ],
)
def test_the_shell_completes(typed, offered, cli, monkeypatch):
    monkeypatch.setenv("_LLM_ARENA_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"llm-arena {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli()[1].split() == offered


def test_a_missing_extra_is_named_with_its_library(cli, monkeypatch):
    monkeypatch.setattr("llm_arena.support.extras.find_spec", lambda name: None)
    status, _, err = cli("export", ".", "--format", "parquet")
    assert (status, "the parquet extra: pip install 'pyarrow>=" in err) == (2, True)


def test_a_prompt_can_be_read_without_a_record(cli):
    assert "You can build W" in cli("prompts", "show")[1]
    assert "facing" in cli("prompts", "show", "--system", "--rules", "heights")[1].lower()


def test_the_leaderboard_gives_each_entrants_lead_over_the_next(cli, tourney):
    result = tourney(["bot:greedy", "bot:random", "bot:tactician"], max_turns=5)
    rows = cli("leaderboard", result.dir)[1].partition("Ahead of")[2].splitlines()[1:3]
    names = [row.name for row in result.leaderboard.players]
    assert [row.split()[:2] for row in rows] == [names[:2], names[1:]]


def test_a_pointless_start_is_warned_of_once(cli, tmp_path):
    (tmp_path / "bare.csv").write_text("h_1,p,h_2")
    for start in (["--map", "bare.csv", "--out", "first"], ["--from", "first", "--at", "0"]):
        status, _, err = cli(*BOTS, "--max-turns", "1", *start)
        assert (status, err.count("player 1 has no Building")) == (0, 1)
