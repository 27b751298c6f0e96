"""The replay page: one HTML file with a game, its viewer and its artwork, which works offline."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from llm_arena.records.replay import PAGE
from llm_arena.support.errors import InputError
from llm_arena.support.files import write_output
from llm_arena.ui.replay import captions
from llm_arena.ui.replay.moments import Review
from llm_arena.ui.web.data import page_data
from llm_arena.ui.web.templates import asset, content_security_policy, template

_SCRIPTS = (
    "dom.js", "frames.js", "board.js", "key.js", "chart.js",
    "panels.js", "review.js", "sharing.js", "viewer.js",
)  # fmt: skip


class BackLink(NamedTuple):
    """A link from a replay to the page that lists it."""

    address: str
    label: str


def write_page(review: Review, path: Path, *, back: BackLink | None = None) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / PAGE}.")
    is_beside = path.resolve().parent == captions.record(review).resolve()
    write_output(path, render_page(review, back=back, is_beside_record=is_beside))


def render_page(
    review: Review,
    *,
    back: BackLink | None = None,
    served_with: Sequence[str] = (),
    is_beside_record: bool = False,
    is_private: bool = False,
) -> str:
    """`served_with` names further styles and scripts, which may ask the page's server for more.

    A page that `is_private` is never published, so it may hold its record's whole path.
    """
    style, script = (
        "\n".join(
            asset(name) for name in ("page.css", *_SCRIPTS, *served_with) if name.endswith(end)
        )
        for end in (".css", ".js")
    )
    record = captions.record(review)
    return template("page.html").render(
        title=captions.title(review),
        goal=captions.goal(review),
        record=record if is_private else _record_name(record, is_beside_record),
        is_beside_record=is_beside_record,
        review=review,
        back=back,
        art=asset("art.svg"),
        style=style,
        script=script,
        policy=content_security_policy(style, script, served=bool(served_with)),
        # Without a "<", nothing in the data can close its element.
        data=json.dumps(page_data(review), separators=(",", ":")).replace("<", "\\u003c"),
    )


def _record_name(path: Path, is_beside: bool) -> str:
    """The record, for `--from`. Pages get published, so none holds the folders above the work."""
    path, here = path.resolve(), Path.cwd()
    is_within = path.is_relative_to(here) and not is_beside
    return path.relative_to(here).as_posix() if is_within else path.name
