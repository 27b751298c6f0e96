"""The rules as the screens show them, in the words that models get.

Every sentence comes from the standard prompt pack, so a rule is reworded in `prompts/` alone. This
module only selects and arranges them.
"""

import re
from typing import NamedTuple

from llm_arena.game.outcome import Adjudication
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.prompting.prompter import Prompter
from llm_arena.support.text import capital, spaced
from tactics_engine import View

# Blocks of the system prompt, in the order of the help page.
_BLOCKS = ("intro", "winning", "variant", "units", "combat", "structures", "fog", "board")
_QUERY_TOOLS = ("forecast", "threats")  # the screen shows their answers unasked
# How a prompt writes units, terrain and areas. The screen draws them, and has its own legend.
# If the pack rewords one of these, it shows up in the help: no rule can get lost that way.
_PROMPT_NOTATION = re.compile(
    r"^Yours are named [^.]*\.|^\. plain, [^.]*\.|\([\d,-]+\) means x [^.]*\."
    r"|On the grid, [^.]*\.|An effect \"until [^.]*\."
)


class HelpSection(NamedTuple):
    """A heading and the lines under it."""

    title: str
    lines: list[str]


class Rulebook:
    """The rules of one game, as one seat is told them. Each part is rendered once.

    `adjudication` can be left out by a caller that does not show the block `winning`.
    """

    def __init__(self, view: View, adjudication: Adjudication | None = None) -> None:
        self.rules, self._view = view.rules, view
        self._prompter = Prompter(load_pack(DEFAULT_PACK), None, adjudication or Adjudication())
        self._blocks: dict[str, HelpSection] = {}

    def sections(self) -> list[HelpSection]:
        """Every rule but the units' own numbers and abilities, which are on their cards."""
        sections = [self.block(name) for name in _BLOCKS]
        sections.insert(_BLOCKS.index("units") + 1, self._actions())
        return [section for section in sections if section.lines]

    def block(self, name: str) -> HelpSection:
        """A block of the system prompt, less its notation and its table of unit types."""
        if name not in self._blocks:
            lines = self._prompter.system_block(self._view, name).splitlines()
            title = lines.pop(0).lstrip("# ") if lines and lines[0].startswith("#") else ""
            rows = tuple(f"{kind.code} {kind.name}:" for kind in self.rules.unit_types)
            kept = (_PROMPT_NOTATION.sub("", line) for line in lines if not line.startswith(rows))
            self._blocks[name] = HelpSection(
                title, [" ".join(x.split()) for x in kept if x.strip()]
            )
        return self._blocks[name]

    def tool(self, name: str) -> str:
        """What an action or an ability does."""
        return self._prompter.tool(self._view, name)

    def rule(self, name: str) -> str:
        """The rule that the pack labels with this name, as in "Charge: ...", without the label.

        It is "" if no such rule is in play.
        """
        label = re.compile(rf"{re.escape(spaced(name))}( \(.*?\))?: ", re.IGNORECASE)
        for line in [*self.block("combat").lines, *self.block("variant").lines]:
            if found := label.match(line):
                return capital(line[found.end() :])
        return ""

    def _actions(self) -> HelpSection:
        rules = self.rules
        tools = [t for t in rules.tools if t not in rules.abilities and t not in _QUERY_TOOLS]
        lines = [
            f"{capital(spaced(t.replace('create_unit', 'build')))}: {self.tool(t)}" for t in tools
        ]
        if "cancel" in rules.replaced:
            return HelpSection("Actions", lines)
        undo = f"Undo: {self.tool('cancel')}"
        if self._view.position.fog:  # only people can undo, so the pack does not say this
            undo += " It must be your latest order, and have met no ambush."
            undo += " If the move showed you anything new, the game cannot raise your rating."
        return HelpSection("Actions", [*lines, undo])
