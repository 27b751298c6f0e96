import json
import subprocess
import sys


def entries(folder, kind=None):
    lines = (folder / "transcript.jsonl").read_text().splitlines()
    return [entry for entry in map(json.loads, lines) if kind in (None, entry["type"])]


def replay(folder):
    return json.loads((folder / "replay.json").read_text())


def command(*arguments):
    return [sys.executable, "-m", "llm_arena", *map(str, arguments)]


def run(*arguments, **options):
    """The real command in a process of its own."""
    options = {"stdin": subprocess.DEVNULL, "timeout": 300, **options}
    return subprocess.run(command(*arguments), capture_output=True, text=True, **options)
