"""TOML and JSON that people wrote by hand. Slips that have one reading are put right."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from llm_arena.support.errors import InputError
from llm_arena.support.files import check_depth, read_text, too_deep
from tactics_engine.errors import quote
from tactics_engine.settings import plain_key

_MOST_DEPTH = 20
_MOST_WORDS = 4  # in a setting's name
_LONGEST_TITLE = 200  # characters that are looked at
_ALIKE = 0.85
_SWITCHES = ("true", "false", "on", "off", "yes", "no")
_VALUE = re.compile(rf"[-+$]?\d[\d.,_ ]*\w*|{'|'.join(_SWITCHES)}", re.IGNORECASE)
# No token looks ahead past what it takes, or a long line would be read again from each place.
_TOKEN = re.compile(
    r"""(?P<text>\"{3}.*?\"{3}|'{3}.*?'{3}|"(?:[^"\\\n]|\\.)*+"?|\#[^\n]*)"""
    r"|(?P<quoted>'[^'\n]*'|[\u201c\u201e][^\u201c-\u201e\n]*[\u201c\u201d]"
    r"|\u2018[^\u2018\u2019\n]*\u2019)"
    r"|(?P<word>\b(?i:true|false|null)\b)"
    r"|(?P<opening>[\[{])|(?P<closing>[]}])"
    r"|(?P<last>,(?=\s*+[]}]))|(?P<stop>[,;][,; \t]*+)|(?P<space>\xa0)",
    re.DOTALL,
)


def read_handwritten(path: Path, keys: Collection[str]) -> dict[str, Any]:
    """JSON if the name says so. `keys` are the settings, which no title may seem to give."""
    form = "JSON" if path.suffix.lower() == ".json" else "TOML"
    text = read_text(path)
    if form == "JSON" and not text.strip():
        raise InputError(f"{path} is empty.")
    try:
        try:
            data = _parse(text, form)
        except ValueError:
            data = _parse(_mended(_without_title(without_code_fence(text), keys)), form)
    except ValueError as error:
        cure = _cure(text, str(error), keys) if form == "TOML" else ""
        raise InputError(f"{path} is not valid {form}: {error}.{cure}") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold a JSON object.")
    return with_plain_keys(data, str(path))


def _parse(text: str, form: str) -> object:
    # tomllib's time and memory grow with the square of a dotted key's length.
    bare = _TOKEN.sub(lambda t: "" if t.lastgroup in ("text", "quoted") else t[0], text)
    if any(part.count(".") > _MOST_DEPTH for part in re.split(r"[\n,=]", bare)):
        raise too_deep(_MOST_DEPTH)
    try:
        data = (
            json.loads(text, object_pairs_hook=_once_each)
            if form == "JSON"
            else tomllib.loads(text)
        )
    except RecursionError:
        raise too_deep(_MOST_DEPTH) from None
    check_depth(data, _MOST_DEPTH)
    return data


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).most_common(1):
        if times > 1:
            raise ValueError(f"it gives {quote(key)} twice. Keep one")
    return dict(pairs)


def _cure(text: str, error: str, keys: Collection[str]) -> str:
    """For the line that tomllib names."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if "\\" in line:
        return " Write a path with / in place of \\."
    if error.startswith("Invalid value"):
        return ' Text goes in quotes, as in key = "text".'
    if error.startswith(("Expected '='", "Invalid statement")):
        key = named_setting(line, keys) or "key"
        return f" Write a setting as {key} = value, and begin a title or a note with #."
    return " Keep one." if error.startswith("Cannot overwrite") else ""


def with_plain_keys(table: Mapping[str, Any], source: str) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for written, value in table.items():
        key = plain_key(written)
        if key in plain:
            raise InputError(f"{source} gives {quote(key)} twice. Keep one.")
        plain[key] = value
    return plain


def without_code_fence(text: str) -> str:
    """Text that was copied from a chat or a README, with its fence lines left empty."""
    return re.sub(r"(?m)^[ \t]*+```\w*+[ \t]*+$", "", text)


def _without_title(text: str, keys: Collection[str]) -> str:
    """The line is left empty, so that errors name the right lines."""
    line = text.lstrip().partition("\n")[0].strip()
    if re.search(r"[=\[{]", line) or _may_be_a_setting(line, keys):
        return text
    return text.replace(line, "", 1)


def _may_be_a_setting(line: str, keys: Collection[str]) -> bool:
    """Whether a line could be a setting that is written wrongly, and so is no title."""
    words = _words(line)
    label, colon, value = (part.strip() for part in line.partition(":"))
    if named_setting(line, keys) or "_" in label.partition(" ")[0]:
        return True
    if (
        colon and _VALUE.fullmatch(value[:_LONGEST_TITLE].strip(",; ")) and not label[-1:].isdigit()
    ):  # not a time
        return True
    if colon and value and " " not in label + value:
        return True
    parts = {part for key in keys for part in key.split("_") if len(part) > 3}
    about_one = any(get_close_matches(word, parts, cutoff=_ALIKE) for word in words[:_MOST_WORDS])
    return bool(words) and (
        words[-1] in _SWITCHES
        or (words[0] in ("no", "with", "without") and "_".join(words[1:2]) in keys)
        or (about_one and any(word.isdigit() for word in words))
    )


def named_setting(line: str, keys: Collection[str]) -> str | None:
    """The setting whose name a line begins with, however it is spaced or nearly spelt."""
    words = _words(line)
    starts = ("_".join(words[:end]) for end in range(_MOST_WORDS, 0, -1))
    return next((key for s in starts for key in get_close_matches(s, keys, 1, _ALIKE)), None)


def gives_setting(line: str, keys: Collection[str]) -> str | None:
    """The setting that a line names and gives a value, as in `Starting gold: 600`."""
    last = "".join(_words(line)[-1:])
    has_value = re.search("[:=]", line) or _VALUE.fullmatch(last)
    return named_setting(line, keys) if has_value else None


def _words(line: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", line[:_LONGEST_TITLE].lower())


def _mended(text: str) -> str:
    depth = 0

    def mend(token: re.Match[str]) -> str:
        nonlocal depth
        kind, written = token.lastgroup, token[0]
        depth += (kind == "opening") - (kind == "closing")
        if kind == "quoted":
            return json.dumps(written[1:-1], ensure_ascii=False)
        ends_line = text[token.end() : token.end() + 1] in "\n#"
        if kind in ("last", "space") or (kind == "stop" and ends_line and not depth):
            return " "
        return written.lower() if kind == "word" else written

    return _TOKEN.sub(mend, text)
