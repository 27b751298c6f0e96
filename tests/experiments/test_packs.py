import json
import re
import shutil
from pathlib import Path

import pytest

from llm_arena import InputError, play_match, resume_match, verify
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.turn import Limits
from llm_arena.prompting.checks import VARIABLES, blocks_of, check_pack
from llm_arena.prompting.facts import GameFacts
from llm_arena.prompting.folders import load_pack, pack_names
from llm_arena.prompting.packs import Pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.prompting.tokens import count_tokens
from llm_arena.records.transcript import read_transcript
from llm_arena.runs.match.preflight import sample_result, sample_texts, verdicts
from llm_arena.runs.match.setup import set_up
from tactics_engine import bundled_map, make_rules, new_state
from tactics_engine.overrides import RULE_SETS
from tests.support.positions import position
from tests.support.records import VERSION_1
from tests.support.runs import entries, replay
from tests.support.server import Say, error

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "transcripts/examples/local-vs-random"
EXTENDS = '{% extends "standard/system.jinja" %}\n'
VIEW = position("W1 . W2\nb1 . .", fog=True).view(1)


def prompter(pack):
    return Prompter(load_pack(str(pack)), Limits(), Adjudication())


def pack(folder, extends="standard", **files):
    folder.mkdir()
    (folder / "pack.toml").write_text(f'extends = "{extends}"')
    for name, text in files.items():
        (folder / f"{name}.jinja").write_text(text)
    return folder


def refusals(name, view=VIEW):
    results = [sample_result(view, *verdict) for verdict in verdicts(view.rules)]
    return prompter(name).results(view, results, surprised=True, calls_left=5)


@pytest.mark.sample(1)
@pytest.mark.parametrize("name", ["standard", "terse", "coached", "unaided"])
def test_every_refusal_is_worded_in_every_pack(name):
    for rules in RULE_SETS:
        view = position("W1 . W2\nb1 . .", fog=True, extends=rules).view(1)
        for (status, code), text in zip(verdicts(view.rules), refusals(name, view), strict=True):
            label, _, cause = text.splitlines()[0].partition(": ")
            assert label == f"{status.capitalize()} ({code})" and len(cause) > 12
    sample_texts(prompter(name), new_state(bundled_map("ford"), fog=True), constrained=True)
    assert len(pack_names()) == 4
    check_pack(load_pack(name))


@pytest.mark.sample(1)
@pytest.mark.parametrize("base", ["standard", "terse", "coached", "unaided"])
def test_every_block_that_a_pack_offers_takes_effect(base, tmp_path):
    sources, rules = load_pack(base).sources, make_rules({"extends": "march"})
    start = new_state(bundled_map("ford"), rules, fog=True, max_turns=9)
    blocks = {name: blocks_of(sources, f"{name}.jinja") for name in ("system", "turn", "refusal")}
    assert (
        "advice" in blocks["system"] and "units" in blocks["turn"] and "cause" in blocks["refusal"]
    )
    files = {
        name: f'{{% extends "{base}/{name}.jinja" %}}'
        + "".join(f"{{% block {b} %}}<{name} {b}>{{{{ super() }}}}{{% endblock %}}" for b in names)
        for name, names in blocks.items()
    }
    text = str(sample_texts(prompter(pack(tmp_path / "p", base, **files)), start))
    assert all(f"<{name} {block}>" in text for name, names in blocks.items() for block in names)


def test_the_bundled_packs_differ_as_they_say():
    def everything(name):
        return "\n".join(
            [prompter(name).system(VIEW), prompter(name).turn(VIEW, []), *refusals(name)]
        )

    listing = re.compile(
        r"move to \(|attack eW1 from|You can build|can still act:|options now", re.I
    )
    assert len(set(listing.findall(everything("standard")))) == 5
    assert not listing.search(everything("unaided"))
    assert "# Advice" in everything("coached") and "# Advice" not in everything("standard")
    assert len(everything("terse")) < len(everything("standard"))


@pytest.mark.slow
def test_a_new_pack_changes_nothing_until_a_block_does(cli, tmp_path):
    def show(name, *more):
        return cli("prompts", "show", EXAMPLE, "--at", 40, "--prompt", name, *more)

    assert (
        cli("prompts", "new", "mine")[0]
        == cli("prompts", "new", "next", "--extends", "mine")[0]
        == 0
    )
    assert show("next") == show("standard") and show("next", "--system") == show(
        "standard", "--system"
    )
    _, out, errors = show("terse")
    assert errors == f"{count_tokens(out.rstrip())} tokens (o200k_base)\n"
    (tmp_path / "mine/system.jinja").write_text(
        EXTENDS + "{% block board %}\nFlat.\n{% endblock %}"
    )
    board = re.compile(r"# Board\n(.+\n)+")
    assert show("next", "--system")[1] == board.sub("Flat.\n", show("standard", "--system")[1])
    assert [cli("prompts", "new", name)[0] for name in ("mine", "terse")] == [2, 2]


def test_a_whole_file_replaces_the_inherited_one_everywhere(tmp_path):
    parts = (ROOT / "prompts/standard/parts.jinja").read_text().replace(" HP\n", " health\n")
    assert "15 health" in prompter(pack(tmp_path / "p", "terse", parts=parts)).turn(VIEW, [])


def test_a_record_holds_the_packs_that_its_pack_extends(tmp_path, server):
    pack(tmp_path / "base", system=EXTENDS + "{% block advice %}Be bold.{% endblock %}")
    player = server.player("chat", f"prompt={pack(tmp_path / 'top', '../base')}")
    server.queue.append(error(401))
    paused = play_match([player, "bot:random"], seed=1, max_turns=1, out=tmp_path / "game")
    shutil.rmtree(tmp_path / "base"), shutil.rmtree(tmp_path / "top")
    assert resume_match(paused.dir).status == "finished" and verify(paused.dir).finished
    assert "Be bold." in server.requests[-1]["messages"][0]["content"]


@pytest.mark.sample(4)
@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"system": EXTENDS + "\n{% block advise %}x{% endblock %}"}, "line 3: .* mean advice"),
        ({"system": EXTENDS + "\nBe bold."}, "system.jinja, line 3: text outside a block"),
        ({"system": "{% block advice %}x{% endblock %}"}, "line 1: this file would replace"),
        ({"system": '{% extends "system.jinja" %}'}, "line 1: it cannot extend"),
        ({"sytem": "x"}, "sytem.jinja: nothing uses this file. Did you mean system.jinja"),
        ({"nudge": "x\n{% if false %}{{ falt }}{% endif %}"}, "line 2: .* Did you mean fault"),
        ({"nudge": "x\n{% endif %}"}, "mine/nudge.jinja, line 2"),
        ({"nudge": "x\n{{ game.gld }}"}, "line 2: .* Did you mean gold"),
        ({"nudge": "x\n{% if false %}{{ 1 | nosuch }}{% endif %}"}, "line 2: 'nosuch' is not a"),
        ({"nudge": "x\n{% include 'advice.txt' %}"}, "line 2: no 'advice.txt'"),
        ({"turn": EXTENDS}, "line 1: it cannot extend"),
        ({"system": EXTENDS + "{% if 1 %}{% block fog %}{% endblock %}{% endif %}"}, "condition"),
        ({"system": EXTENDS + "{% if game.fog %}Be bold.{% endif %}"}, "line 2: text outside"),
        ({"turn": "x{{ events[999].type if game.turn == game.max_turns }}"}, "turn.jinja, line 1"),
        ({"turn": "x\n{% for u in game.enemies %}{{ u.hpp }}{% endfor %}"}, "turn.jinja, line 2"),
        ({"refusal": "{{ facts.nope if code == 'on_cooldown' }}"}, "refusal.jinja, line 1"),
        ({"parts": '{% extends "standard/parts.jinja" %}{% macro xy() %}{% endmacro %}'}, "macro"),
    ],
)  # fmt: skip
def test_a_mistake_names_its_file_and_line_before_any_request(files, message, tmp_path, server):
    player = server.player("chat", f"prompt={pack(tmp_path / 'mine', **files)}")
    with pytest.raises(InputError, match=message):
        play_match([player, "bot:random"], seed=1, out=tmp_path / "game")
    assert not server.requests and not (tmp_path / "game").exists()


def test_a_pack_needs_all_its_files_and_no_circle(tmp_path):
    copy = shutil.copytree(ROOT / "prompts/standard", tmp_path / "copy")
    assert load_pack(str(copy)).sources == load_pack("standard").sources
    (copy / "nudge.jinja").unlink()
    with pytest.raises(InputError, match=r"lacks nudge\.jinja"):
        load_pack(str(copy))
    pack(tmp_path / "a", "../b")
    with pytest.raises(InputError, match="Break the circle"):
        load_pack(str(pack(tmp_path / "b", "../a")))


def test_the_manual_names_every_variable_and_block():
    game, sources = GameFacts(VIEW), load_pack("standard").sources
    unit = game.units[0]
    objects = (game, game.players[0], unit, unit.options[0])
    fields = [name for each in objects for name in dir(each) if not name.startswith("_")]
    blocks = [block for name in sources for block in blocks_of(sources, name)]
    manual = (ROOT / "docs/prompts.md").read_text()
    assert [name for name in (*VARIABLES, *fields, *blocks) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("memory", "notes", "recaps"), [("none", 0, 0), ("notes", 1, 0), ("recent", 1, 3)]
)
def test_memory_is_a_setting(memory, notes, recaps, server, tmp_path, cli):
    player = server.player("chat", f"memory={memory}")
    result = play_match([player, "bot:greedy"], seed=1, max_turns=6, map="ford", out=tmp_path)
    system, message = (each["content"] for each in server.requests[-1]["messages"][:2])
    assert message.count("Your notes:\nTurn 5") == notes
    assert re.findall(r"In turn (\d), and", message) == ["3", "4", "5"][:recaps]
    assert ("keep nothing" in system) == (memory == "none") and verify(result.dir).finished
    at = max(
        n
        for n, a in enumerate(replay(tmp_path)["actions"][:-1], 1)
        if a["seat"] == 2 and a["action"]["kind"] == "end_turn"
    )
    shown = cli("prompts", "show", tmp_path, "--at", at, "--memory", memory)[1]
    assert shown.rstrip() == message and ("Results of your last reply" in message or recaps)
    asked = len(server.requests)
    again = play_match([player, "bot:greedy"], start_from=tmp_path, at=at, out=tmp_path / "again")
    assert [each["content"] for each in server.requests[asked]["messages"]] == [system, message]
    assert verify(again.dir).finished
    if recaps:
        said = [
            e["text"].splitlines()[0] for e in entries(tmp_path, "message") if e["role"] == "tool"
        ]
        assert next(text for text in said if text.startswith("W1 moved")) not in message
        assert any(text in message for text in said if " moved " in text)


def test_a_match_continues_a_recorded_position(cli, tmp_path, server):
    server.queue.append(Say([("end_turn", {"notes": ""})]))
    players = [server.player("chat"), "bot:tactician"]
    at = next(n for n, a in enumerate(replay(EXAMPLE)["actions"]) if n > 40 and a["seat"] == 1) + 1
    status, out, _ = cli("match", *players, "--from", EXAMPLE, "--at", at, "--out", "on", "--json")
    assert (status, json.loads(out)["turns"] <= 8) == (0, True) and verify("on").finished
    shown = cli("prompts", "show", EXAMPLE, "--at", at)[1]
    sent = server.requests[0]["messages"][1]["content"]
    assert sent[sent.index("Terrain") :] == shown[shown.index("Terrain") :].rstrip()
    for wrong in (["--at", 9999], ["--at", 5, "--no-fog"], ["--at", 60, "--max-turns", 1], []):
        assert cli("match", *players, "--from", EXAMPLE, *wrong)[0] == 2


def test_a_match_continues_one_of_upstreams_games(shared, tmp_path):
    path = sorted((shared / "upstream/replays").rglob("*.json"))[0]
    result = play_match(["bot:greedy"] * 2, start_from=path, at=30, seed=1, out=tmp_path)
    assert verify(result.dir).finished and replay(tmp_path)["start"]["turn"] > 0


RELEASED = read_transcript(VERSION_1 / "paused-match/transcript.jsonl").header.players[0].templates


@pytest.mark.parametrize("base", ["standard", "terse"])
@pytest.mark.parametrize("file", ["parts", "turn", "result", "refusal", "system", "variant_parts"])
@pytest.mark.sample(2)
def test_a_file_copied_from_an_earlier_release_still_works(file, base, tmp_path):
    mine = prompter(pack(tmp_path / "p", base, **{file: RELEASED[f"{file}.jinja"]}))
    assert sample_texts(mine, set_up(["bot:greedy"] * 2, seed=1, rules="heights").opening())


@pytest.mark.parametrize("name", ["standard", "terse", "coached", "unaided"])
@pytest.mark.sample(1)
def test_a_bundled_pack_says_the_same_in_the_sandbox(name):
    start, bundled = (
        set_up(["bot:greedy"] * 2, seed=1, rules="march+heights").opening(),
        load_pack(name),
    )
    texts = (
        sample_texts(Prompter(each, Limits(), Adjudication()), start)
        for each in (bundled, Pack(name, bundled.sources))
    )
    assert next(texts) == next(texts)
