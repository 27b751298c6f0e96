import json
import shutil
import subprocess
from urllib.parse import unquote, urlsplit

import pytest

from devtools.browser import chromium, find_chromium
from llm_arena import MismatchError, play_match, run_tournament, verify
from llm_arena.players.bots import BOTS, Bot
from tests.conftest import missing
from tests.support.hostile import HOSTILE, SPELT_OUT, is_inert
from tests.support.runs import run as run_command
from tests.support.server import Server

pytestmark = pytest.mark.xdist_group("published")
GAME = "games/0001-bot_greedy-bot_random"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with Server() as server:
        scripted = server.player("chat", f"name={HOSTILE}", "price_in=3", "price_out=15")
        settings = {"name": HOSTILE, "seeds": 1, "max_turns": 6, "maps": ["small"]}
        run_tournament({"players": [scripted, "bot:greedy", "bot:random"], **settings}, out=folder)
    return folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


@pytest.mark.slow
def test_a_run_and_its_site_verify_without_the_server(run, cli):
    status, out, errors = cli("leaderboard", run, "--html", "site")
    assert status == 0 and SPELT_OUT in out and is_inert(out + errors)
    edit(run / "leaderboard.json", lambda stored: stored.update(warnings=[]))
    status, out, errors = cli("verify", run, "site", "--bots")
    assert errors.count("The games set no lower limit") == 2
    assert (status, out.count("6 games"), out.count("and the ratings")) == (0, 2, 2)


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("path", "change", "words"),
    [
        (
            "leaderboard.json",
            lambda d: d["players"][1].update(rating=2000.0),
            r"players\[1\].rating",
        ),
        ("leaderboard.json", lambda d: d["boards"][0]["players"][1].update(cost=0.01), "cost"),
        (f"{GAME}/result.json", lambda d: d.update(places=[2, 1]), "result.json: places"),
        ("tournament.json", lambda d: d["config"].update(first_seed=5), "not the game that"),
        ("tournament.json", lambda d: d["stages"][0]["meetings"].pop(), "not a game of this"),
        ("tournament.json", lambda d: d.update(suite="standard-v1"), "not those of the suite"),
    ],
)
def test_verify_finds_what_was_altered(run, path, change, words):
    edit(run / path, change)
    with pytest.raises(MismatchError, match=words):
        verify(run)


def test_verify_finds_a_game_that_was_removed_or_swapped(run):
    (run / GAME / "transcript.jsonl").unlink()
    with pytest.raises(MismatchError, match="no transcript"):
        verify(run)
    shutil.rmtree(run / GAME)
    with pytest.raises(MismatchError, match=r"leaderboard\.json"):
        verify(run)
    shutil.copytree(run / "games/0001-bot_random-bot_greedy", run / GAME)
    with pytest.raises(MismatchError, match="not the game that"):
        verify(run)


def test_verify_can_tell_a_bot_from_an_impostor(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(BOTS, "greedy", Bot(1, BOTS["random"].strategy))
        play_match(["bot:greedy", "bot:random"], seed=1, max_turns=3, out=tmp_path)
    assert verify(tmp_path).finished
    with pytest.raises(MismatchError):
        verify(tmp_path, bots=True)


@pytest.mark.slow
def test_a_site_of_several_sources_is_updated_in_place_and_verifies(run, cli, tmp_path):
    play_match(["bot:greedy", "bot:random"], seed=1, max_turns=1, out=tmp_path / "a match")
    run_command(
        "match", "human", "bot:random", "--out", tmp_path / "secret", stdin=subprocess.DEVNULL
    )
    for _ in range(2):
        status, out, _ = cli("leaderboard", ".", "--html", "site", "--json")
        assert (
            status,
            json.loads(out)["methods"]["exclusions"].get("not played from every seat"),
        ) == (0, 1)
    assert sorted(path.name for path in tmp_path.glob("site/records/*")) == ["a-match", "run"]
    assert verify("site").games == 7


@pytest.mark.slow
def test_a_site_replaces_no_other_records_or_pages(run, cli, tmp_path):
    assert cli("leaderboard", run, "--html", "site")[0] == 0
    assert cli("tournament", "site", "--add", "bot:tactician", "--bots-only")[0] == 0
    status, _, errors = cli("leaderboard", run, "--html", "site")
    assert status == 2 and "holds other games" in errors and verify("site").games == 10
    assert cli("leaderboard", "site", "--html", "site")[0] == 0
    (tmp_path / "blog").mkdir()
    (tmp_path / "blog/index.html").write_text("mine")
    assert cli("leaderboard", run, "--html", "blog")[0] == 2


@pytest.mark.slow
def test_a_link_in_a_strangers_run_publishes_no_private_file(run, cli, tmp_path):
    (tmp_path / "private").write_text("secret")
    (run / GAME / "replay.json").unlink()
    (run / GAME / "replay.json").symlink_to(tmp_path / "private")
    assert cli("leaderboard", run, "--html", "site")[0] == 0
    assert not (tmp_path / "site" / GAME / "replay.json").exists()


@pytest.mark.slow
def test_the_site_in_chromium(run, cli, tmp_path):
    if not find_chromium():
        missing("Chromium is not on PATH")
    rated = json.loads(cli("leaderboard", run, "--html", "site", "--json")[1])
    site, problems = tmp_path / "site", []
    with chromium() as browser:
        page = browser.new_page(offline=True, viewport={"width": 390, "height": 800})
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda r: r.url.startswith(site.as_uri()) or problems.append(r.url))
        page.goto((site / "index.html").as_uri())
        shown = [
            row.locator("td").all_text_contents()[1:3]
            for row in page.locator(".standings tbody tr").all()
        ]
        # greedy sweeps the others, so they show a bound and no point.
        names = [row["name"].replace(HOSTILE, SPELT_OUT) for row in rated["players"]]
        assert shown == [[names[0], "1000"], [names[1], ""], [names[2], ""]]
        assert page.locator(".standings").inner_text().count("below") == 2
        assert (
            page.locator(".standings circle").count()
            == page.locator(".costs:visible circle").count()
            == 1
        )
        assert page.locator(".warnings li").count() == len(rated["warnings"])
        card = page.inner_text("#methods")
        assert "3 in, 3 cached, 15 out" in card and rated["methods"]["first_date"] in card
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.locator(".matrix a").first.click()
        assert page.locator(":target .watch").count() == 2
        links = page.locator("a").evaluate_all("links => links.map(link => link.href)")
        assert all((tmp_path / unquote(urlsplit(link).path)).is_file() for link in links)
        assert len({link for link in links if link.endswith("replay.html")}) == 6
        page.locator(".watch").first.click()
        assert page.inner_text("#position").startswith("Step") and not page.evaluate("window.ran")
    assert not problems
