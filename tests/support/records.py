"""Records that earlier releases wrote, and making today's look like another protocol's."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from llm_arena.records.identity import fingerprints

VERSION_1 = Path(__file__).parents[1] / "records/version-1"
VERSION_2 = Path(__file__).parents[1] / "records/version-2"


def copy_for(url, source, target):
    """A copy of stored records whose models are at the server with that address."""
    shutil.copytree(source, target)
    for path in target.rglob("*.json*"):
        path.write_text(re.sub(r"http://127\.0\.0\.1:\d+", url, path.read_text()))
    return target


@contextmanager
def later_protocol():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fingerprints, "PROTOCOL_VERSION", fingerprints.PROTOCOL_VERSION + 1)
        fingerprints.protocol.cache_clear()
        try:
            yield
        finally:
            fingerprints.protocol.cache_clear()
