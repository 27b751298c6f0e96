"""People read the rules in the sentences that models get."""

import re
import shutil

import pytest
from rich.console import Console

from llm_arena.game.outcome import Adjudication
from llm_arena.prompting import folders
from llm_arena.prompting.prompter import Prompter
from llm_arena.runs.match import session
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.screens.cards import tile_card
from llm_arena.ui.screens.guide import help_pages, welcome
from llm_arena.ui.screens.rulebook import Rulebook
from tests.support.positions import position, under
from tests.support.screens import header, in_a_loop, seated

RULE_SETS = ["classic", "march", "heights", "wartiles", "attrition", "march+heights"]
NOTATION = ("Yours are named", ". plain", "(2-4,5) means", "On the grid", "An effect")


def help_text(view):
    console = Console(width=2000)
    with console.capture() as captured:
        console.print(*help_pages(Rulebook(view), []).values())
    return captured.get()


@pytest.mark.slow
@in_a_loop
async def test_a_sentence_changed_in_the_pack_reaches_every_screen(tmp_path, monkeypatch):
    packs = shutil.copytree(folders.find_pack("standard").parent, tmp_path / "packs")
    monkeypatch.setattr(folders, "_BUNDLED", packs)
    for file, old, new in [
        ("system", "Capture an enemy HQ to win.", "Storm their keep."),
        ("system", "an attack after a move", "a gallop"),
        ("tool", "An enemy loses its next", "A foe sleeps for"),
    ]:
        path = packs / "standard" / f"{file}.jinja"
        path.write_text(path.read_text().replace(old, new))
    game = header(position("M1 W2 b1"), "human", "bot:random")
    async with seated(session.begin(game, tmp_path / "game")) as terminal:
        await terminal.see("Storm their keep.")  # the welcome
        await terminal.press("question_mark right")
        await terminal.see("Storm their keep.")
        await terminal.press("right")
        await terminal.see("Paralyze: A foe sleeps for 2 turns")
        await terminal.press("down " * 8)
        await terminal.see("Charge: +50% to a gallop")
        await terminal.press("escape")
        await terminal.click(0, 0)
        await terminal.click(1, 0)
        await terminal.press("down")
        await terminal.see("A foe sleeps for 2 turns")  # the menu


@pytest.mark.parametrize("fog", [False, True])
@pytest.mark.parametrize("rules", RULE_SETS)
def test_the_help_has_every_rule_that_a_model_is_told(rules, fog):
    view = position("W1 W2 W3 W4", extends=rules, fog=fog, max_turns=9).view(1)
    prompter = Prompter(folders.load_pack("standard"), None, Adjudication())
    told = prompter.system(view).splitlines()
    told += [prompter.tool(view, t) for t in view.rules.tools if t not in ("forecast", "threats")]
    shown = help_text(view)
    for line in told:
        if not re.match(r"# |[A-Z] \w+: cost |\. plain", line):
            for sentence in re.split(r"(?<=\.) ", line):
                assert (sentence in shown) != sentence.startswith(NOTATION), sentence
    assert ". plain" not in shown and "See the rules." not in shown
    assert ("a square that nothing blocks" in shown) == fog


def test_each_seat_is_told_its_own_ally():
    game = position("W1 W2 W3 W4", teams={1: 1, 2: 2, 3: 1, 4: 2})
    assert "with player 4" in help_text(game.view(2))
    assert "with player 4" in welcome(game.state, Adjudication(), [2])[0]


@pytest.mark.parametrize(
    ("terrain", "rules", "words"),
    [
        ("v", under("rivers"), "A step into a river ends the move."),
        ("d", under("dangerous_terrain"), "Each step into it takes 3 HP"),
        ("f", under("cover"), "against a unit in forest"),
        ("f", under("eighths"), "Move cost 2."),
        ("f", {"forest_concealment": True}, "seen only by adjacent units"),
    ],
)
def test_a_tile_card_quotes_the_rule_of_its_terrain(terrain, rules, words):
    view = position(f"W1 {terrain} W2", fog=True, **rules).view(1)
    assert words in tile_card(Scene.of(view), (1, 0), Rulebook(view)).plain


def test_a_block_is_rendered_as_the_whole_prompt_shows_it():
    prompter = Prompter(folders.load_pack("terse"), None, Adjudication())
    view = position("W1 W2").view(1)
    assert "undone if the tile is left empty" in prompter.system_block(view, "structures")
    assert prompter.system_block(view, "combat").startswith("# Combat")  # inherited
    assert not any(prompter.system_block(view, name) for name in ("fog", "replying", "missing"))
