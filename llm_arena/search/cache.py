"""Keeping the compiled kernel on disk. This module loads without Numba.

Numba runs whatever it finds in its cache, and a damaged file can crash the process. So it is given
a temporary copy, and only of files that match their checksum.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from platformdirs import user_cache_path

from llm_arena.support.errors import MachineError, machine_error
from llm_arena.support.text import fingerprint

_PATCHED_NUMBAS = ("0.67.0", "0.68.0", "0.68.1")  # the pinned games were played with each
_CHECKSUM = "checksum"
_SECONDS_TO_WAIT = 300  # for another process that is compiling


def patches_numba() -> bool:
    """Whether the kernel reaches into Numba's compiler, to compile in a fifth of the time."""
    return version("numba") in _PATCHED_NUMBAS


@contextmanager
def loading_the_kernel() -> Iterator[None]:
    """Whatever goes wrong here is no fault of the player that asked for a search."""
    try:
        yield
    except MachineError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".: ")
        problem = f"The search cannot be loaded ({cause}). Check that Numba works on this machine."
        raise machine_error(error) or MachineError(problem) from error


def cache_folder(function: str) -> Path:
    """Where one compiled function is kept.

    Numba notices neither a change in another file than the function's nor one in its own settings,
    so all that the machine code depends on is in the folder's name.
    """
    from llvmlite import binding

    here = Path(__file__).parent
    files = [*sorted(here.glob("kernel/*.py")), here / "limits.py"]
    sources = [path.read_text(encoding="utf-8") for path in files]
    settings = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    chosen = settings.pop("NUMBA_CACHE_DIR", None)
    made_by = [*map(version, ("numba", "llvmlite", "numpy")), sys.implementation.cache_tag]
    cpu = [binding.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list the features of every processor
        cpu.append(binding.get_host_cpu_features().flatten())
    key = fingerprint([sources, str(here), settings, made_by, patches_numba(), cpu])
    try:
        home = Path(chosen, "llm-arena") if chosen else user_cache_path("llm-arena")
    except RuntimeError:  # a container's user may have no home
        home = Path(os.devnull)
    return home / "kernel" / key / function


def is_intact(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder)
    except OSError:
        return False


def compile_cached(folder: Path, load: Callable[[Path | None], bool]) -> None:
    """Have a function loaded from its cache, or else compiled and kept there if that can be done.

    `load` gets a folder for Numba to use, or None if nothing can be written. It says whether it
    had to compile.
    """
    with ExitStack() as stack:
        try:
            temporary = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        except OSError:
            copy = None
        else:
            copy = Path(temporary, folder.name)
            if not _copy_intact(folder, copy):
                with suppress(OSError):  # the lock only saves compiling in two processes at once
                    folder.parent.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(f"{folder}.lock", timeout=_SECONDS_TO_WAIT))
                _copy_intact(folder, copy)
        if load(copy) and copy:
            with suppress(OSError):
                (copy / _CHECKSUM).write_bytes(_checksum(copy))
                if not folder.is_dir():
                    folder.unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
                shutil.copytree(copy, folder, dirs_exist_ok=True)


def _copy_intact(folder: Path, copy: Path) -> bool:
    """Copy a cache, unless it is damaged. Its permissions are left behind."""
    with suppress(OSError):
        for file in _files(folder):
            (target := copy / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    if not (intact := is_intact(copy)):
        shutil.rmtree(copy, ignore_errors=True)
    return intact


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _checksum(folder: Path) -> bytes:
    files = [file for file in _files(folder) if file.name != _CHECKSUM]
    digests = {str(f.relative_to(folder)): sha256(f.read_bytes()).hexdigest() for f in files}
    return fingerprint(digests).encode()
