"""A pack's folder: reading one with the packs that it extends, and starting one."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from llm_arena.prompting import sandbox
from llm_arena.prompting.checks import RENDERED, blocks_of, check_pack
from llm_arena.prompting.environment import EXTENDS, Sources, TemplateError
from llm_arena.prompting.packs import SECONDS_TO_COMPILE, Pack, PackError
from llm_arena.support.errors import InputError
from llm_arena.support.files import read_text, user_path, write_output
from llm_arena.support.handwritten import read_handwritten
from tactics_engine.errors import nearest, quote
from tactics_engine.settings import fold

MANIFEST = "pack.toml"
_BUNDLED = Path(str(files("llm_arena_prompts")))
_NEAR_MISS = re.compile(r"(\w+)(\.(?:jinja2?|j2|txt))+", re.IGNORECASE)
_STARTERS = ("system.jinja", "turn.jinja")


class Manifest(NamedTuple):
    extends: str | None = None
    description: str = ""


def pack_names() -> list[str]:
    return sorted(path.parent.name for path in _BUNDLED.glob(f"*/{MANIFEST}"))


def find_pack(name_or_folder: str, beside: Path = Path()) -> Path:
    if name_or_folder in pack_names():
        return _BUNDLED / name_or_folder
    folder = beside / user_path(name_or_folder)
    if not folder.is_dir() and fold(name_or_folder) in pack_names():
        return _BUNDLED / str(fold(name_or_folder))
    if not folder.is_dir():
        raise InputError(
            f"No prompt pack or folder is called {name_or_folder!r}. "
            f"Did you mean {nearest(name_or_folder, pack_names())!r}?"
        )
    return folder.resolve()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    written = read_handwritten(path, Manifest._fields) if path.exists() else {}
    for key, value in written.items():
        if key not in Manifest._fields:
            cure = f"Did you mean {nearest(key, Manifest._fields)}?"
            raise PackError(f"{path}: there is no setting {quote(key)}. {cure}")
        if not isinstance(value, str):
            raise PackError(f"{path}: {key} takes text in quotes.")
    return Manifest(**written)


def load_pack(name_or_folder: str) -> Pack:
    folder = find_pack(name_or_folder)
    pack = make_pack(folder.name, _read_sources(folder))
    if folder.parent != _BUNDLED:
        check_pack(pack)
    return pack


def make_pack(name: str, sources: Mapping[str, str]) -> Pack:
    """A pack that is trusted only if it is, letter for letter, one of those installed."""
    return Pack(name, sources, trusted=sources in _bundled_sources())


def digest_of(sources: Mapping[str, str], digest: Callable[[Sources], str]) -> str:
    """A digest for which templates are parsed: a stranger's in the sandbox. Raises PackError."""
    work = partial(digest, tuple(sorted(sources.items())))
    if sources in _bundled_sources():
        return work()
    try:
        return str(sandbox.run([sandbox.RenderJob(work, SECONDS_TO_COMPILE)])[0])
    except TemplateError as error:
        raise PackError(f"A prompt pack cannot be read: {error.problem}") from error


@cache
def _bundled_sources() -> list[dict[str, str]]:
    return [_read_sources(_BUNDLED / name) for name in pack_names()]


def _read_sources(top: Path) -> dict[str, str]:
    folder = top
    sources: dict[str, str] = {}
    prefix, seen = "", {top}
    while True:
        for path in sorted(folder.glob("*.jinja")):
            is_ours = folder.parent == _BUNDLED  # so its encoding need not be worked out
            sources[prefix + path.name] = path.read_text("utf-8") if is_ours else read_text(path)
        for path in folder.glob("*.*"):
            _check_name(path)
        if (extends := read_manifest(folder).extends) is None:
            break
        parent = find_pack(extends, beside=folder)
        if parent in seen or parent.name in {each.name for each in seen - {top}}:
            raise PackError(
                f"{folder / MANIFEST}: the packs that {top.name} extends have the name "
                f"{parent.name} twice. Break the circle, or rename one."
            )
        seen.add(parent)
        sources[prefix + EXTENDS] = parent.name
        folder, prefix = parent, f"{parent.name}/"
    return sources


def _check_name(path: Path) -> None:
    named = _NEAR_MISS.fullmatch(path.name)
    proper = f"{named[1].lower()}.jinja" if named and named[1].lower() in RENDERED else path.name
    if path.name.lower() in (MANIFEST, f"{MANIFEST}.txt"):
        proper = MANIFEST
    if path.name != proper:
        raise PackError(f"{path} would be ignored. Name it {proper}.")


def start_pack(folder: Path, extends: str) -> list[Path]:
    """Write a pack that as yet changes nothing in the one that it extends. Gives its files."""
    if str(folder) in pack_names():
        raise InputError(f"{folder} is the name of a bundled pack. Choose another.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Choose another name.")
    parent, home = load_pack(extends), find_pack(extends)
    reference = extends if extends in pack_names() else os.path.relpath(home, folder.resolve())
    written = {MANIFEST: f"extends = {_quoted(Path(reference).as_posix())}\n"}
    for file in _STARTERS:
        blocks = blocks_of(parent.sources, file)
        last = "advice" if "advice" in blocks else next(reversed(blocks), None)
        written[file] = (
            f"{{% extends {_quoted(f'{parent.name}/{file}')} %}}\n"
            f"{{# A block here replaces the one of that name in the pack that this one extends,\n"
            "   and super() gives its text. The blocks are:\n"
            f"   {', '.join(blocks) or 'none'}. #}}\n"
        ) + (f"\n{{% block {last} %}}\n{{{{ super() -}}}}\n{{% endblock %}}\n" if last else "")
    for file, text in written.items():
        write_output(folder / file, text)
    return [folder / file for file in written]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
