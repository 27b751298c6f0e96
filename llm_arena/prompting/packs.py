"""Prompt packs: folders of Jinja templates, which hold all the wording that a model reads."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from llm_arena.prompting import sandbox
from llm_arena.prompting.environment import TemplateError, compile_all, find_template, render
from llm_arena.prompting.sandbox import RenderJob
from llm_arena.support.errors import ErrorCode, InputError

DEFAULT_PACK = "standard"
REQUIRED = ("system", "tool", "turn", "result", "nudge")
MOST_CHARACTERS = 1_000_000
MOST_FILES = 200
# The CPU time that a stranger's pack may take. A larger game has more facts to work out.
SECONDS_TO_COMPILE = 3.0
SECONDS_A_MESSAGE, SECONDS_A_TILE, SECONDS_A_UNIT = 1.0, 0.0002, 0.02


class PackError(InputError):
    """A template cannot be compiled or rendered."""

    code = ErrorCode.BAD_PACK


class Pack:
    """A set of compiled templates. They run in a sandbox, and an undefined name is an error.

    `sources` has the pack's own files by name, and those of each pack that it extends under that
    pack's name, as in `standard/turn.jinja`. So a record holds all that was used.
    """

    def __init__(self, name: str, sources: Mapping[str, str], *, trusted: bool = False) -> None:
        """A `trusted` pack runs in this process, outside the sandbox."""
        self.name = name
        self.sources = dict(sources)
        if len(sources) > MOST_FILES:
            raise PackError(f"The prompt pack {name} has more than {MOST_FILES} files.")
        wanted = (f"{each}.jinja" for each in REQUIRED)
        if missing := [file for file in wanted if not find_template(sources, file)]:
            raise PackError(
                f"The prompt pack {name} lacks {', '.join(missing)}. To take them from another, "
                f'put extends = "{DEFAULT_PACK}" in its pack.toml.'
            )
        if sum(map(len, sources.values())) > MOST_CHARACTERS:
            raise PackError(f"The prompt pack {name} has more than {MOST_CHARACTERS:,} characters.")
        self._files, self._trusted = tuple(sorted(sources.items())), trusted
        self._run([], "")

    def render(self, template: str, **variables: Any) -> str:
        return self.render_each(template, [variables])[0]

    def render_each(self, template: str, each: Sequence[dict[str, Any]]) -> Sequence[str]:
        """A text for each set of variables. The facts that they share are worked out once."""
        file = f"{template}.jinja"
        return self._run([self._rendering(file, variables) for variables in each], file)

    def render_block(self, template: str, block: str, **variables: Any) -> str:
        """One named block of a template, or "" if the whole template would not show it."""
        file = f"{template}.jinja"
        return self._run([self._rendering(file, variables, block)], file)[0]

    def error(self, file: str, line: int | None, problem: str) -> PackError:
        path = file if "/" in file else f"{self.name}/{file}"
        return PackError(f"{path}, line {line}: {problem}" if line else f"{path}: {problem}")

    def _rendering(
        self, file: str, variables: dict[str, Any], block: str | None = None
    ) -> RenderJob:
        seconds = SECONDS_A_MESSAGE
        if game := variables.get("game"):
            units = len(game.units) + len(game.allies) + len(game.enemies)
            seconds += SECONDS_A_TILE * game.width * game.height + SECONDS_A_UNIT * units
        return RenderJob(
            partial(render, self._files, self._trusted, file, variables, block), seconds
        )

    def _run(self, jobs: Sequence[RenderJob], file: str) -> Sequence[str]:
        """The jobs' texts. An error whose place is not known is put down to `file`."""
        try:
            if self._trusted:
                return [job.work() for job in jobs]
            # The child may be a new one, and compiling must not use up a message's time.
            compiling = RenderJob(partial(compile_all, self._files), SECONDS_TO_COMPILE)
            return sandbox.run([compiling, *jobs])[1:]
        except TemplateError as error:
            raise self.error(error.file or file, error.line, error.problem) from error
