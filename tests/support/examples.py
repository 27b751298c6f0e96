"""The committed records, and ways to damage a copy of one."""

import json
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "transcripts/examples"
ODD_VALUES = (
    *(None, True, False, 0, 1, 2, 5, -1, 10**30, 0.5, 1e308, float("nan"), float("inf")),
    *("", "x", "../../outside", "\ud800\x1b", "human", "bot", "W", "end_turn"),
    *([], [[]], [0], [1, 1], [None], ["x"], [99, 99], {}, {"x": 1}, {"type": "end"}),
)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key), value
            yield from places(value[key], (*path, key))


def damage(path, random):
    """Change, drop or repeat one value in a JSON or JSON Lines file. Says where, and how."""
    lines = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
    documents = list(map(json.loads, lines))
    # By shape, or the many actions would crowd out the few settings.
    shapes = {}
    for place, parent in places(documents):
        shape = tuple(key for key in place if isinstance(key, str)), len(place)
        shapes.setdefault(shape, []).append((place, parent))
    place, parent = random.choice(random.choice(list(shapes.values())))
    key, way = place[-1], random.random()
    if way < 0.15:
        done = f"{parent.pop(key)!r:.40} dropped"
    elif way < 0.3 and isinstance(parent, list):
        parent.insert(key, parent[key])
        done = "repeated"
    else:
        parent[key] = random.choice([each for each in ODD_VALUES if each != parent[key]])
        done = repr(parent[key])
    path.write_text("".join(f"{json.dumps(document)}\n" for document in documents))
    return f"{'.'.join(map(str, place[1:]))}: {done}"
