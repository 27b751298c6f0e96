"""The compiled kernel's cache, tried on a function that compiles in a moment."""

import errno
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from llvmlite import binding
from numba.core import event
from numba.core.caching import IndexDataCacheFile

from llm_arena import search
from llm_arena.search import cache, turns
from llm_arena.search.kernel.jit import entry_point
from llm_arena.support.errors import MachineError


def double(number):
    return 2 * number


def compiles():
    """Call `double` as a new process would, and say whether it had to be compiled."""
    with event.install_recorder("numba:compile") as compiling:
        assert entry_point(double)(21) == 42
    return bool(compiling.buffer)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def zeroed(data):
    third = len(data) // 3
    return data[:third] + bytes(third) + data[2 * third :]


@pytest.mark.parametrize("name", ["*.nbc", "*.nbi", "checksum"])
@pytest.mark.parametrize("damage", [lambda data: data[:10], zeroed, lambda data: b"", None])
def test_a_damaged_cache_heals(name, damage, home):
    assert compiles()
    (file,) = home.rglob(name)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.parametrize("replace", [Path.touch, lambda path: path.symlink_to("gone")])
def test_a_cache_that_is_no_folder_heals(replace, home):
    (folder := cache.cache_folder("double")).parent.mkdir(parents=True)
    replace(folder)
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.parametrize("change", ["processor", "NUMBA_CPU_NAME", "NUMBA_BOUNDSCHECK"])
def test_each_processor_and_setting_has_its_own_cache(change, home, monkeypatch):
    compiles()
    assert cache.is_intact(cache.cache_folder("double"))
    if change == "processor":
        monkeypatch.setattr(binding, "get_host_cpu_name", lambda: "another")
    else:
        monkeypatch.setenv(change, "0")
    assert not cache.is_intact(cache.cache_folder("double"))


def refuse(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_cache_that_cannot_be_written_is_still_read(home, monkeypatch):
    compiles()
    monkeypatch.setattr(cache, "FileLock", refuse)
    monkeypatch.setattr(shutil, "copytree", refuse)
    assert not compiles()


@pytest.mark.parametrize("lacking", ["a cache folder", "a home", "a temporary folder", "room"])
def test_it_does_without_a_cache(lacking, home, monkeypatch):
    def homeless(name):
        raise RuntimeError("Could not determine the home directory.")

    if lacking == "a cache folder":
        home.touch()
    elif lacking == "a home":
        monkeypatch.delenv("NUMBA_CACHE_DIR")
        monkeypatch.setattr(cache, "user_cache_path", homeless)
    elif lacking == "a temporary folder":
        monkeypatch.setattr(tempfile, "mkdtemp", refuse)
    else:
        monkeypatch.setattr(IndexDataCacheFile, "save", refuse)
    assert [compiles(), compiles()] == [True, True]
    assert not list(Path(__file__).parent.rglob("*.nbi"))


def test_a_compile_is_announced_and_its_failure_is_the_machines(home, monkeypatch, capsys):
    monkeypatch.setattr(turns, "search_turn", lambda *arguments: entry_point(double)(object()))
    with pytest.raises(MachineError, match="The search cannot be loaded"):
        search.prepare_kernel.__wrapped__()
    assert "Compiling the search" in capsys.readouterr().err


UNTESTED_NUMBA = """
import sys
from llm_arena.search import cache
cache._PATCHED_NUMBAS = ()
from tests.search.test_kernel_rules import RULES, Workspace, compare_game
assert all(compare_game(Workspace({}), seed) for seed in range(len(RULES)))
assert "llm_arena.search.kernel.patches" not in sys.modules
"""


@pytest.mark.slow
def test_an_untested_numba_is_not_patched_and_plays_by_the_rules():
    """Only the rules are compiled, since the whole kernel would take minutes."""
    command = [sys.executable, "-c", UNTESTED_NUMBA]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)


def test_the_pinned_numba_is_patched():
    assert cache.patches_numba()
