"""Which key goes to which host, and keeping keys out of every file and message."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from dotenv import dotenv_values, find_dotenv

from llm_arena.providers.base import Settings
from llm_arena.support.errors import InputError

NO_KEY = "no-key"  # the SDKs insist on some key, and would otherwise take the real one
_SECRET_NAME = re.compile(r"_(API_KEY|API_TOKEN|AUTH_TOKEN|SECRET_ACCESS_KEY|SESSION_TOKEN)$")
_keys_from_files: set[str] = set()  # that have been read, to be scrubbed
_SHORTEST_SECRET = 8  # a shorter dummy, such as "x", would match ordinary words


@dataclass(frozen=True)
class Home:
    """A provider's own host, and the prefix of its SDK's variables."""

    prefix: str
    host: str


OPENAI = Home("OPENAI", "api.openai.com")
ANTHROPIC = Home("ANTHROPIC", "api.anthropic.com")


@dataclass(frozen=True)
class Access:
    key: str = field(repr=False)
    is_official: bool


def is_home(settings: Settings, home: Home) -> bool:
    if settings.base_url is None:
        return True
    url = urlsplit(settings.base_url)
    return (url.scheme, url.hostname) == ("https", home.host)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def access(settings: Settings, home: Home) -> Access:
    """The provider's usual variable goes to that provider alone; `key_env` goes anywhere."""
    is_official = is_home(settings, home)
    variable = settings.key_env or (f"{home.prefix}_API_KEY" if is_official else None)
    cure = (
        "name another variable with key_env=" if settings.base_url else "give key_env= or base_url="
    )
    return Access(read_key(variable, cure) if variable else NO_KEY, is_official)


def is_set(variable: str) -> bool:
    return bool(_value(variable))


def _value(variable: str) -> str:
    """A key from the environment, or else from the nearest `.env` file.

    The file is asked for one name at a time and never loaded, so it cannot set an address or a
    proxy. Nor is `${NAME}` expanded, by which it could pass off another secret as the key.
    """
    if key := os.environ.get(variable, "").strip():
        return key
    try:
        path = find_dotenv(usecwd=True)
        values = dotenv_values(path, interpolate=False, encoding="utf-8-sig") if path else {}
    except (OSError, UnicodeError) as error:
        problem = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"Cannot look for a key in .env: {problem}.") from None
    if key := (values.get(variable) or "").strip():
        _keys_from_files.add(key)
    return key


def export_from_file(variables: Iterable[str]) -> None:
    """Put those that are keys in the environment, for a library that looks only there."""
    for name in variables:
        if name.endswith(("_KEY", "_KEY_ID")) and (key := _value(name)):
            os.environ[name] = key


def read_key(variable: str, other_cure: str = "name another variable with key_env=") -> str:
    key = _value(variable)
    if not key and not variable.isupper():  # it may be the key itself, so it is not repeated
        raise InputError("key_env= takes the name of an environment variable that is set.")
    if not key:
        raise InputError(
            f"{variable} is not set. Export your key in it, put it in .env, or {other_cure}."
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"{variable} holds a space or a character that no key has. Set it again.")
    return key


@contextmanager
def sdk_variables(home: Home, *, shown: bool) -> Iterator[None]:
    """Hide a provider's variables (organisation, custom headers) while a client is made."""
    names = [] if shown else [name for name in os.environ if name.startswith(f"{home.prefix}_")]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def scrub(text: str, key_env: str | None = None) -> str:
    """The text without any key from the environment. Servers quote keys in their errors."""
    named = (v for name, v in os.environ.items() if name == key_env or _SECRET_NAME.search(name))
    for secret in (*map(str.strip, named), *_keys_from_files):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text
