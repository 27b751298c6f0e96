"""Where the compiled kernel is kept."""

import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from llm_arena.text import fingerprint


@cache
def cache_folder() -> Path:
    """Numba notices a change only in a function's own file, so any change gets a new folder."""
    here = Path(__file__).parent
    files = [*sorted(here.glob("kernel/*.py")), here / "limits.py"]
    sources = [path.read_text(encoding="utf-8") for path in files]
    made_by = [version("numba"), sys.implementation.cache_tag, str(here)]
    return user_cache_path("llm-arena") / "kernel" / fingerprint([sources, made_by])
