"""The heavy libraries that only some features need."""

import re
import shlex
from importlib.metadata import requires
from importlib.util import find_spec

from llm_arena.support.errors import InputError


def require_extra(extra: str, feature: str) -> None:
    """The cure names the libraries themselves, so it works however llm-arena was installed."""
    entries = (entry.partition(";") for entry in requires("llm-arena") or ())
    wanted = [library for library, _, marker in entries if f'"{extra}"' in marker]
    if any(find_spec(re.split(r"\W", library)[0]) is None for library in wanted):
        raise InputError(f"{feature} needs the {extra} extra: pip install {shlex.join(wanted)}")
