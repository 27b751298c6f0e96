"""What a pack's templates say, as a digest: without comments, or layout that is never shown."""

from functools import lru_cache
from itertools import groupby

from jinja2 import TemplateSyntaxError, nodes

from llm_arena.prompting.environment import Sources, environment
from llm_arena.support.text import fingerprint


def whole_wording(sources: Sources) -> str:
    """The digest of every template, whether or not a game can show it."""
    return fingerprint({name: _wording(source) for name, source in sources})


def part_of_wording(sources: Sources, *, text_calls: bool) -> str:
    """The digest of the templates that only a model with `tools=text` reads, or of the others."""
    return whole_wording(
        tuple(each for each in sources if each[0].endswith("text_calls.jinja") == text_calls)
    )


@lru_cache(maxsize=64)
def parse(source: str) -> nodes.Template:
    """A template's tree, which is shared and must not be changed."""
    return environment((), True).parse(source)


def _wording(source: str) -> object:
    try:
        tree = parse(source)
        extends = tree.find(nodes.Extends)  # then only its blocks are shown
        body = [node for node in tree.body if not (extends and isinstance(node, nodes.Output))]
        parts = [part for node in body for part in _parts(node)]
        return joined(parts, strip=True)
    except (TemplateSyntaxError, RecursionError, ValueError):  # in a damaged record
        return source


def _parts(value: object) -> list[object]:
    """A node's text as strings, and all else as lists."""
    if isinstance(value, nodes.TemplateData):
        return [value.data]
    if isinstance(value, nodes.Output):
        return [part for node in value.nodes for part in _parts(node)]
    if isinstance(value, nodes.Node):
        return [[type(value).__name__, *(_parts(field) for _, field in value.iter_fields())]]
    if isinstance(value, list):
        return joined([part for item in value for part in _parts(item)])
    return [[repr(value)]]


def joined(parts: list[object], *, strip: bool = False) -> list[object]:
    """A comment splits the text around it, so neighbouring texts are put together again."""
    joined: list[object] = []
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, str)):
        run = list(group)
        joined += ["".join(map(str, run))] if is_text else run
    for end, trim in ((0, str.lstrip), (-1, str.rstrip)):
        if strip and joined and isinstance(text := joined[end], str):
            joined[end] = trim(text)
    return [part for part in joined if part != ""]
