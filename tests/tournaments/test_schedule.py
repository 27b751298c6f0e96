import json
from collections import Counter
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pytest

from llm_arena import InputError
from llm_arena.players.bots import BOTS, Bot
from llm_arena.records.plans.plan import header_for, scheduled_games
from llm_arena.runs.scheduling.dry_run import forecast
from llm_arena.runs.scheduling.prepare import prepare
from tests.support.tournaments import PRICED, write_file

EXAMPLES = Path(__file__).parents[2] / "examples"
A, B, C, D = (f"bot:greedy,name={name}" for name in "abcd")


def planned(**settings):
    plan = prepare(settings).plan
    return plan, scheduled_games(plan, plan.stages[0], range(plan.blocks))


@pytest.mark.parametrize(
    ("settings", "games"),
    [
        ({"players": [A, B, C]}, 6),
        ({"players": [A, B], "opponents": [C, D]}, 8),
        ({"players": [A, B, C], "mode": "2v2"}, 6),
        ({"players": [[A, B], [C, D]], "mode": "2v2"}, 4),
        ({"players": [A, B, C, D], "mode": "free-for-all"}, 4),
        ({"players": [A, B, C, D], "mode": "free-for-all", "seats": 3}, 12),
        ({"players": [A, B, C, D], "mode": "free-for-all", "maps": ["trefoil"]}, 12),
        ({"players": [A], "opponents": [B, C, D], "mode": "free-for-all", "seats": 3}, 9),
    ],
)
def test_every_block_puts_each_entrant_equally_often_in_each_seat(settings, games):
    plan, schedule = planned(seeds=3, **settings)
    assert len({game.name for game in schedule}) == 3 * games
    seats = Counter((g.block, n, seat) for g in schedule for seat, n in enumerate(g.seating))
    assert all(seats[b, n, s] == seats[0, n, 0] for b, n, s in seats)
    assert len(seats) == 3 * len(plan.entrants) * plan.config.seats


def test_neighbours_change_from_block_to_block():
    _, schedule = planned(players=[A, B, C, D], mode="free-for-all", seeds=6)
    assert len({game.seating for game in schedule}) == 24


def test_each_seed_is_a_fresh_map_and_named_maps_each_get_all_the_seeds():
    plan, schedule = planned(players=[A, B], seeds=4)
    starts = Counter(json.dumps(header_for(plan, game).start) for game in schedule)
    assert list(starts.values()) == [2] * 4
    plan, schedule = planned(players=[A, B], seeds=2, maps=["ford", "isles"])
    played = Counter((header_for(plan, game).map, game.block) for game in schedule)
    assert played == {("ford", 0): 2, ("isles", 1): 2, ("ford", 2): 2, ("isles", 3): 2}


def test_any_names_give_distinct_harmless_folders():
    names = ["../../x", "X", "x", "名", "前", "a-b", "a_b"]
    _, schedule = planned(players=[f"bot:random,name={name}" for name in names], seeds=1)
    assert len({game.name.lower() for game in schedule}) == 42
    assert not any("/" in game.name or ".." in game.name for game in schedule)


def test_the_standard_suite_is_frozen(monkeypatch):
    text = files("llm_arena.runs.planning.suites").joinpath("standard-v1.json").read_text()
    assert sha256(text.encode()).hexdigest()[:16] == "8b4713936a9cf548"
    plan, schedule = planned(players=[A], suite="standard-v1", format="gauntlet")
    assert [each.name for each in plan.entrants] == [
        "a",
        "bot:random",
        "bot:greedy",
        "bot:tactician",
        "bot:master",
    ]
    assert (len(schedule), header_for(plan, schedule[-1]).fingerprint) == (280, "328f962b6849e094")
    monkeypatch.setitem(BOTS, "greedy", Bot(2, BOTS["greedy"].strategy))
    with pytest.raises(InputError, match="as it was frozen"):
        planned(players=[A], suite="standard-v1")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"seedz": 2}, "Did you mean seeds?"),
        ({"seeds": [1, 2]}, "how many seeds"),
        ({"seeds": 0}, "seeds is wrong"),
        ({"seeds": None}, "Say how much to play"),
        ({"seeds": None, "budget": 5}, "would never run out"),
        ({"teams": "2v2"}, 'mode = "2v2"'),
        ({"fog": "no"}, "fog is wrong"),
        ({"players": "bot:greedy"}, "Give a list of players"),
        ({"players": [A]}, "at least 2 players"),
        ({"players": [A, A]}, "a is entered twice"),
        ({"players": [A, "bot:random,name=a"]}, "Two different players are called a"),
        ({"players": [A, "human"]}, "unattended"),
        ({"players": [A, [B, C]]}, "pair of teammates"),
        ({"players": [A, "chat:m,base_url=https://example.invalid"], "budget": 5}, "price_in="),
        ({"players": [A, "openai:gpt-6-luna"]}, "OPENAI_API_KEY is not set"),
        ({"opponents": [B]}, "both players and opponents"),
        ({"format": "gauntlet"}, "in opponents"),
        ({"maps": ["trefoil"]}, "is for 3 players"),
        ({"maps": ["frod"]}, "Did you mean 'ford'"),
        ({"suite": "standard-v1", "max_turns": 5}, "pins max_turns"),
        ({"suite": "standard-v1", "seeds": 101}, "the most is 100"),
        ({"suite": "../x"}, "There is no suite"),
    ],
)
def test_a_wrong_file_is_refused_before_anything_is_written(settings, words, cli, tmp_path):
    given = {"players": [A, B], "seeds": 1, **settings}
    write_file(tmp_path / "t.toml", **{k: v for k, v in given.items() if v is not None})
    status, _, errors = cli("tournament", "t.toml")
    assert (status, words in errors, errors.count("\n")) == (2, True, 1), errors
    assert not (tmp_path / "transcripts").exists()


def test_limits_under_a_misspelt_provider_or_key_are_refused():
    settings = {"players": [A, "anthropic:m"], "seeds": 1}
    with pytest.raises(InputError, match="providers here are 'anthropic'"):
        prepare(settings | {"providers": {"antropic": {"concurrency": 1}}})
    with pytest.raises(InputError, match="Move it above"):
        prepare(settings | {"providers": {"anthropic": {"budget": 1}}})


def test_paths_are_read_from_the_files_own_folder(tmp_path):
    (tmp_path / "my.csv").write_text("h_1,b_1,p,b_2,h_2")
    (tmp_path / "rich.toml").write_text("starting_gold = 900")
    file = write_file(
        tmp_path / "t.toml", players=[A, B], seeds=1, maps=["my.csv"], rules="rich.toml"
    )
    start = prepare(file).plan.config.opening(0)
    assert (start.gold[1], start.board.grid.width) == (900, 5)


def test_a_file_cannot_send_a_key_to_a_strange_host_unasked(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy-key")
    monkeypatch.setattr("llm_arena.runs.match.lineup.connect", pytest.fail)
    players = [A, "chat:m,base_url=https://example.invalid/v1,key_env=MY_KEY"]
    status, _, errors = cli("tournament", write_file(tmp_path / "t.toml", players=players, seeds=1))
    assert status == 2 and "asks to send the key in MY_KEY to https://example.invalid" in errors


@pytest.mark.slow
def test_a_dry_run_needs_no_key_and_writes_nothing(cli, tmp_path):
    status, out, _ = cli("tournament", EXAMPLES / "hosted.toml", "--dry-run", "--json")
    facts = json.loads(out)
    assert (status, facts["games"], list(tmp_path.iterdir())) == (0, 42 * facts["seeds"], [])
    assert 0 < facts["low_cost"] < facts["cost"] <= 50 and facts["cost"] < facts["high_cost"]
    assert "60 games on 10 seeds" in cli("tournament", EXAMPLES / "bots.toml", "--dry-run")[1]


@pytest.mark.parametrize(("bot", "rules"), [("master", "orders"), ("champion", "wartiles")])
def test_a_dry_run_refuses_a_bot_that_the_real_run_would(bot, rules, cli, tmp_path):
    file = write_file(tmp_path / "t.toml", players=[A, f"bot:{bot}"], seeds=1, rules=rules)
    status, _, errors = dry = cli("tournament", file, "--dry-run")
    assert status == 2 and "odds=150" in errors and dry == cli("tournament", file)


def test_a_dry_run_scales_with_the_seeds_and_says_what_it_does_not_know():
    def foresee(seeds, *options):
        players = [",".join(["chat:m", *options]), "bot:greedy"]
        return forecast(prepare({"players": players, "seeds": seeds, "max_turns": 3}))

    some, more, unpriced = foresee(25, *PRICED), foresee(100, *PRICED), foresee(25)
    assert more.cost == pytest.approx(4 * some.cost) and more.games == 200
    assert more.detectable_gap == pytest.approx(some.detectable_gap / 2, rel=0.1)
    assert unpriced.cost is None and "price of chat:m is unknown" in unpriced.warnings[0]


def test_a_dry_run_promises_nothing_that_the_budget_would_refuse():
    def foresee(player):
        return forecast(prepare({"players": [player, A], "budget": 5, "max_turns": 2}))

    wordy = foresee("chat:m,price_in=1,price_out=75,max_tokens=128000")
    assert wordy.games == 0 and "lower max_tokens" in wordy.warnings[0]
    with pytest.raises(InputError, match="price_in="):
        foresee("chat:m")
