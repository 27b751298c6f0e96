"""One HTML file that holds a game, its viewer and its artwork, and asks the network for nothing."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from llm_arena.errors import InputError
from llm_arena.records.files import write_whole
from llm_arena.review.moments import Review
from llm_arena.web.data import page_data

PAGE = "replay.html"
_SCRIPTS = ("dom.js", "frames.js", "board.js", "chart.js", "panels.js", "viewer.js")


def write_page(review: Review, path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / PAGE}.")
    text = render_page(review)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def render_page(review: Review) -> str:
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        _asset("page.html")
    )
    sides = (" and ".join(review.names[seat - 1] for seat in side) for side in review.start.sides)
    return template.render(
        title=" vs ".join(sides),
        review=review,
        art=_asset("art.svg"),
        style=style,
        script=script,
        # Only these two blocks may run, whatever else finds its way into the page.
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        # Without a "<", nothing in the data can close its element.
        data=json.dumps(page_data(review), separators=(",", ":")).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return files("llm_arena.web").joinpath("assets", name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
