"""A model's fingerprint covers the wording that its game can show, and no other."""

import re
import shutil
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import ClassVar

import pytest

from llm_arena import InputError, leaderboard, resume_tournament, run_tournament, verify
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns import calls, tools
from llm_arena.game.turns.turn import Limits
from llm_arena.prompting import conditions, shown
from llm_arena.prompting.folders import find_pack, load_pack, pack_names
from llm_arena.prompting.packs import REQUIRED, Pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.prompting.wording import whole_wording
from llm_arena.providers.base import Settings
from llm_arena.records.identity import fingerprints
from llm_arena.records.identity.fingerprints import model_fingerprint, variant_fingerprint
from llm_arena.records.summary import read_summary, summarise_folder
from llm_arena.records.transcript import read_transcript
from llm_arena.runs.match import lineup
from llm_arena.runs.match.preflight import sample_result
from llm_arena.runs.match.setup import set_up
from tactics_engine import Action, Ruleset, make_rules
from tactics_engine.events import Event
from tactics_engine.mechanic import Mechanic, Tool
from tactics_engine.mechanics.catalog import MECHANICS
from tactics_engine.overrides import RULE_SETS
from tests.support.examples import EXAMPLES
from tests.support.random_games import MIXTURE, random_game
from tests.support.records import VERSION_1

STANDARD = load_pack("standard").sources
HEIGHTS = make_rules({"extends": "heights"})


def edited(*edits):
    """The standard pack, with text put before the first occurrence of each anchor."""
    sources = dict(STANDARD)
    for file, anchor, text in edits:
        assert anchor in sources.setdefault(f"{file}.jinja", ""), anchor
        sources[f"{file}.jinja"] = sources[f"{file}.jinja"].replace(anchor, text + anchor, 1)
    return sources


def digest(sources, rules=None, kind="chat"):
    classic = model_fingerprint(kind, "m", Settings(), sources, Limits())
    return variant_fingerprint(classic, kind, sources, rules) if rules else classic


# What a rule set with its own tool, event, refusal and file would add.
ORDERS = [
    ("secrecy", "", "{% macro statement() %}Secret.{% endmacro %}"),
    ("secrecy", "", "{% macro event(e) %}Ha.{% endmacro %}"),
    ("tool", '{%- elif tool == "resign"', '{%- elif tool == "parade" %}\nPlace a regiment.\n'),
    ("refusal", '{% elif code == "occupied"', '{% elif code == "bogged" %}{{ order }} is off.\n'),
    ("refusal", "{% set actor", '{% set order = arguments.get("order") %}\n'),
    ("refusal", "  {% elif actor in game", '  {% elif tool == "parade" %}\nDeploy elsewhere.\n'),
    ("refusal", '"paralyze", "forecast")', '"parade", '),
    ("result", '{% elif tool == "end_turn"', '{% elif tool == "parade" %}\n{{ say.ranks() }}\n'),
    ("result", "{{ say.story(events) }}", '{{ "Noted. " if tool == "parade" }}'),
    ("parts", "{% macro xy(", "{% macro ranks() %}Deployed.{% endmacro %}\n\n"),
    ("parts", "  {%- elif rules.mechanics -%}", '  {%- elif e.type == "unmasked" -%}\n Shown.\n'),
    ("system", '"eighths" in m or', '"secrecy" in m or '),
    ("system", " %}\n{% if not slows or", ' or "secrecy" in m'),
    ("orders", '"wait": "idle"', '"parade": "line up", '),
    ("regiments", "", "Your regiments stand ready."),
    (
        "turn",
        "{% block builds %}",
        '{% if "secrecy" in rules.in_play %}\n{% include "regiments.jinja" %}\n{% endif %}\n',
    ),
]


@dataclass(frozen=True)
class Orders(Mechanic):
    name = "secrecy"
    wording = "secrecy.jinja"
    tools: ClassVar = {"parade": Tool()}
    events = ("unmasked",)
    refusals = ("bogged",)


@pytest.fixture
def orders(monkeypatch):
    """Rules with a mechanic that the engine has newly been given."""
    types = [*conditions._event_types(Event), "unmasked"]
    monkeypatch.setattr(conditions, "_event_types", lambda _: types)
    monkeypatch.setattr(conditions, "Code", [*conditions.Code, "bogged"])
    monkeypatch.setitem(MECHANICS, "secrecy", Orders())
    monkeypatch.setitem(tools.TOOLS, "parade", tools.OneUnit)
    fingerprints._shown_digest.cache_clear(), fingerprints.protocol.cache_clear()
    return Ruleset(mechanics=(Orders(),))


@pytest.mark.sample(1)
@pytest.mark.parametrize("rules", ["classic", *RULE_SETS[1:]])
def test_a_new_rule_set_makes_no_new_entrant_under_the_others(rules, request):
    rules = make_rules({"extends": rules})
    before = digest(STANDARD, rules, "local")
    request.getfixturevalue("orders")
    assert digest(edited(*ORDERS), rules, "local") == before


@pytest.mark.slow
def test_but_each_part_of_it_counts_under_its_own_rules(orders, monkeypatch):
    whole = digest(edited(*ORDERS), orders, "local")
    for left_out in ORDERS:
        rest = edited(*(each for each in ORDERS if each is not left_out))
        assert digest(rest, orders, "local") != whole, left_out
    monkeypatch.setitem(tools.TOOLS, "parade", tools.Destination)
    tools.field_types.cache_clear()
    assert digest(edited(*ORDERS), orders, "local") != whole
    tools.field_types.cache_clear()


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("edit", "classic", "heights"),
    [
        (("refusal", "is water", "now "), True, True),
        (("refusal", "had no line of sight", "just "), False, True),
        (("variant_march", "Rivers:", "Deep "), False, False),
        (("variant_heights", "Facing:", "Unit "), False, True),
        (("variant_heights", "faces {{", "now "), False, True),
        (("variant_heights", "Turn a unit up", "Now: "), False, True),
        (("tool", "End a friendly", "Now: "), True, True),
        (("parts", "was ambushed", "just "), True, True),
        (("parts", "Your reply hit", "Sorry. "), True, True),
        (("board_parts", "ready in turn", "is "), True, True),
        (("system", "Their units vanish", "Then "), True, True),  # with three players
        (("system", "A unit in forest is seen", "Note: "), True, True),  # with an option
        (("turn", "This is a puzzle", "Look. "), True, True),
        (("result", '"overtaken"', '"x": "y", '), False, False),
        (("refusal", "There is no tool", '{{ "Oops. " if tool == "face" }}'), True, True),
        (("checkup", "You play", "Hello. "), False, False),
        (("question", "You can", "Well. "), False, False),  # only a constrained model reads it
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
def test_an_edit_counts_under_the_rules_that_can_show_it(edit, classic, heights):
    changed = [digest(edited(edit), each) != digest(STANDARD, each) for each in (None, HEIGHTS)]
    assert changed == [classic, heights]


@pytest.mark.parametrize(("file", "kind"), [("choice", "local"), ("agent", "mcp")])
def test_some_kinds_of_player_read_more(file, kind):
    assert digest(edited((file, "", "Hello.")), kind=kind) != digest(STANDARD, kind=kind)


@pytest.mark.parametrize(
    "source",
    [
        '{% for tool in ["parade"] %}{% if tool == "parade" %}WORD{% endif %}{% endfor %}',
        '{% macro f(tool) %}{{ "WORD" if tool == "parade" }}{% endmacro %}{{ f("parade") }}',
        '{% with tool = "parade" %}{{ "WORD" if tool == "parade" }}{% endwith %}',
        '{% set m = rules.in_play %}{% if 1 %}{% set m = ["x"] %}{% endif %}{{ "WORD" if m }}',
        '{% for rules in [{"mechanics": 1}] %}{{ "WORD" if rules.mechanics }}{% endfor %}',
        '{% set e = {"type": "mine"} %}{{ "WORD" if e.type == "mine" }}',
        "{% if rules.mechanics %}{% block b %}WORD{% endblock %}{% endif %}{{ self.b() }}",
        "{% set n = namespace(v=0) %}{% macro f(v) %}{% set n.v = v %}{% endmacro %}"
        '{% set _ = f("WORD") %}{{ n.v }}',
        '{% set said = "WORD" %}{% include "other.jinja" %}',
        '{% set said = "WORD" %}{% include "oth" ~ "er.jinja" %}',
        '{% set said = "WORD" %}{% import "module.jinja" as m with context %}{{ m["f"]() }}',
        '{% set said = "WORD" %}{% from "module.jinja" import f as g with context %}{{ g() }}',
        '{% extends "base.jinja" %}{% block b %}{{ "WORD" if tool == "parade" }}{% endblock %}',
        '{% extends "base.jinja" %}{% set said = "WORD" %}',
        '{{ "WORD" if "x" not in rules.in_play }}',
        '{{ rules.mechanics or "WORD" }}',
        "{% for x in rules.mechanics %}{% else %}WORD{% endfor %}",
    ],
    ids=range(17),
)
def test_wording_that_is_shown_counts_however_it_is_reached(source):
    others = {
        "other.jinja": "{{ said }}",
        "module.jinja": "{% macro f() %}{{ said }}{% endmacro %}",
        "base.jinja": '{% set tool = "parade" %}{% block b %}{{ said }}{% endblock %}',
    } | {f"{name}.jinja": "x" for name in REQUIRED}
    first, second = (others | {"tool.jinja": source.replace("WORD", word)} for word in "AB")
    assert Pack("p", first).render("tool", tool="move", rules=Ruleset()) == "A"
    assert digest(first) != digest(second)


@pytest.mark.parametrize("pack", pack_names())
def test_no_bundled_pack_is_too_dynamic_to_tell_what_it_shows(pack):
    sources = tuple(sorted(load_pack(pack).sources.items()))
    scopes = {
        name: conditions.scope_of(HEIGHTS, name) for name in (*REQUIRED, "question", "choice")
    }
    assert shown.shown_wording(scopes, sources) != whole_wording(sources)


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rules", [*RULE_SETS, MIXTURE])
def test_all_that_a_random_game_shows_is_in_the_digest(rules, seed, monkeypatch):
    """Every run of words gets a number of its own. Illegal orders bring out the refusals."""
    numbers, random = count(), Random(seed)
    words = r"(?s)\{[{%#].*?[}%#]\}|([A-Za-z]+)"
    marked = {
        name: re.sub(words, lambda m: f"{m[0]}§{next(numbers)}§" if m[1] else m[0], source)
        for name, source in STANDARD.items()
    }
    prompter, texts = Prompter(Pack("marked", marked, trusted=True), Limits(), Adjudication()), []
    for game in random_game(seed, 150, rules=rules):
        view = game.view(game.state.mover)
        told = tuple(game.told(view.seat, since=max(0, len(game.steps) - 1)))
        results = []
        for unit in view.own_units[:3]:
            tool = random.choice(["move", "attack", "seize", "wait", *view.rules.own_tools])
            target = random.choice(view.units).at if tool in ("move", "attack") else None
            action = Action(tool, unit.at, target, "up" if tool == "face" else None)
            if refusal := view.check(action):
                results.append(sample_result(view, "refused", refusal.code))
        results.append(calls.accepted(tools.ParsedCall("move"), told))
        texts += prompter.results(view, results, calls_left=1)
        texts += [prompter.turn(view, told)] if len(game.steps) % 15 == 0 else []
    texts += [prompter.system(view), *(tool.description for tool in prompter.tools(view))]
    monkeypatch.setattr(shown, "fingerprint", repr)
    scopes = {name: conditions.scope_of(view.rules, name) for name in REQUIRED}
    digested = set(re.findall(r"§\d+§", shown.shown_wording(scopes, tuple(marked.items()))))
    seen = set(re.findall(r"§\d+§", "".join(texts)))
    assert len(seen) > 300 and not seen - digested and len(digested) < next(numbers)


def test_a_header_has_the_fingerprint_for_its_rules_whatever_the_seed():
    def of(rules, seed):
        return set_up(["chat:m", "bot:greedy"], rules=rules, seed=seed).players[0].fingerprint

    assert of("shuffled", 1) == of("shuffled", 2) != of("classic", 1)
    assert of("classic", 1) == lineup.resolve("chat:m").fingerprint


@pytest.fixture
def player(model, tmp_path):
    """The model `m`, with an edited copy of the standard pack."""
    numbers = count()

    def spec(*edits):
        folder = shutil.copytree(find_pack("standard"), tmp_path / f"pack{next(numbers)}")
        for name, source in edited(*edits).items():
            (folder / name).write_text(source)
        return model("m", f"prompt={folder}")

    return spec


def rows(*runs, **options):
    """For each board, how many games each of the model's rows has."""
    boards = leaderboard(*(run.dir for run in runs), **options).boards
    return sorted(sorted(row.games for row in b.players if row.name[0] == "m") for b in boards)


FACING, RIVERS = ("variant_heights", "Facing:", "Unit "), ("variant_march", "Rivers:", "Deep ")


@pytest.mark.slow
def test_one_model_is_one_row_across_rule_sets_until_a_wording_that_it_reads_changes(
    tourney, player
):
    def run(rules, seed, *edits):
        return tourney([player(*edits), "bot:greedy"], rules=rules, first_seed=seed, seeds=2)

    runs = [run("classic", 1), run("classic", 3, FACING), run("shuffled", 1), run("heights", 1)]
    runs.append(run("heights", 3, RIVERS))
    assert rows(*runs) == [[4], [8], [8]]
    across = leaderboard(*(each.dir for each in runs)).across
    assert {name: len(boards) for name, boards in across.items()} == {"m": 3, "bot:greedy": 3}
    assert rows(*runs, run("heights", 5, FACING)) == [[4], [4, 8], [8]]
    unfogged = tourney([player(FACING), "bot:greedy"], rules="heights", fog=False)
    assert rows(runs[3], unfogged, pool=True) == [[2, 4]]
    assert all(verify(each.dir).finished for each in runs)


@pytest.fixture
def as_version_2(monkeypatch):
    """Makes a run whose entrants have a fingerprint of their whole pack, and no lineage."""

    def resolve(player):
        entrant = lineup.resolve(player)
        whole = entrant.lineage.whole if entrant.lineage else entrant.fingerprint
        return entrant.model_copy(update={"fingerprint": whole, "lineage": None})

    def make(run, *args, **options):
        with monkeypatch.context() as patch:
            patch.setattr("llm_arena.runs.planning.roster.resolve", resolve)
            return run(*args, **options)

    return make


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "heights"])
def test_a_stored_run_keeps_its_row_beside_later_ones(rules, as_version_2, tourney, player):
    def run(seed, *edits):
        return tourney([player(*edits), "bot:greedy"], rules=rules, first_seed=seed)

    old = as_version_2(run, 1)
    assert "lineage" not in (old.dir / "tournament.json").read_text()
    same, unused = run(2), run(3, RIVERS)
    assert rows(old, same, unused) == [[6]]
    assert rows(old, run(4, ("turn", "Your units:", "All "))) == [[2, 2]]
    assert rows(old, as_version_2(run, 5, RIVERS)) == [[2, 2]]  # as they were
    other_facing = rows(old, same, run(6, FACING))
    assert other_facing == [[6] if rules == "classic" else [2, 4]]


@pytest.mark.slow
@pytest.mark.parametrize("is_old", [True, False])
def test_an_added_player_is_continued_unless_its_wording_has_changed(
    is_old, as_version_2, tourney, player
):
    folder = tourney(["bot:greedy", "bot:random"], rules="heights").dir

    def add(*edits):
        return run_tournament(folder, add=[player(*edits)], workers=1)

    first = as_version_2(add) if is_old else add()
    ids = {read_summary(game).id for game in folder.glob("games/*")}
    again = add() if is_old else add(RIVERS)
    assert (again.status, rows(first), rows(again)) == ("finished", [[4]], [[4]])
    shutil.rmtree(next(folder.glob("games/*-m-*")))
    assert rows(resume_tournament(folder, workers=1)) == [[4]] and verify(folder).finished
    assert len(ids & {summarise_folder(game).id for game in folder.glob("games/*")}) >= 5
    with pytest.raises(InputError, match="Two different players are called m"):
        add(FACING)


@pytest.mark.parametrize(
    ("folder", "game_id", "entrant"),
    [
        (EXAMPLES / "model-vs-master", "g53f38c5e1409c40c", "700c6943c7d186ba"),
        (EXAMPLES / "local-vs-random", "g45a6022eccd0d668", "75b408107e3e7e12"),
        (
            VERSION_1 / "paused-run/games/0001-bot_greedy-chat_scripted",
            "gc032abbe77f057be",
            "87f1387b55085c03",
        ),
    ],
    ids=range(3),
)
def test_stored_games_keep_their_ids_and_fingerprints(folder, game_id, entrant):
    summary = summarise_folder(folder)
    (model,) = {each.fingerprint for each in summary.players if each.settings}
    assert (summary.id, model) == (game_id, entrant)


def test_the_digest_of_a_stored_pack_stays_as_it_is():
    """If this fails, every model becomes a new entrant. Undo the change, unless that is meant."""
    stored = read_transcript(VERSION_1 / "paused-match/transcript.jsonl").header.players[0]
    sources = tuple(sorted(stored.templates.items()))
    digests = [fingerprints._shown_digest("chat", sources, each) for each in (Ruleset(), HEIGHTS)]
    assert digests == ["80b6ae075076608d", "c48b4fc0566156c9"]
