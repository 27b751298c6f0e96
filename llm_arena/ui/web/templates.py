"""Loading the templates and assets that pages are made from."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template
from markupsafe import Markup

from llm_arena.support.text import plain

_SHORT_NAME = 14  # characters, which fit any column


def asset(name: str) -> str:
    return files("llm_arena.ui.web").joinpath("assets", name).read_text(encoding="utf-8")


def template(name: str) -> Template:
    return _environment().get_template(name)


def content_security_policy(style: str, script: str | None = None, *, served: bool = False) -> str:
    """A page's Content-Security-Policy, which allows only this inline style and script.

    A `served` page may also fetch and embed others from its own server.
    """
    server = "connect-src 'self'; frame-src 'self'; " if served else ""
    scripts = f"script-src {_digest(script)}; " if script else ""
    return (
        f"default-src 'none'; style-src {_digest(style)}; {scripts}{server}img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["plain"] = plain
    environment.filters["name"] = _name
    return environment


def _name(name: str) -> Markup:
    """A name in a table, which stays on one line if it can, and else breaks between its parts."""
    name = plain(name)
    parts = re.split(r"(?<=[:/_,@])(?=\w)", name) if len(name) > _SHORT_NAME else [name]
    return Markup('<span class="name">{}</span>').format(Markup("<wbr>").join(parts))


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
