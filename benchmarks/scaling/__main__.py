import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks import scaling
from benchmarks.scaling.inputs import Inputs
from benchmarks.scaling.rows import ROWS, Row
from benchmarks.usage import Usage, compile_sources
from llm_arena.search import prepare_kernel

SIZES = ("small", "usual", "large")
_NOISE = 0.1  # of the small input's cost


def growth(small: float, usual: float, large: float) -> str:
    """Empty where the usual input costs too little more than the small one to tell."""
    return f"{(large - small) / (usual - small):.1f}" if usual > small * (1 + _NOISE) else ""


def line(name: str, row: Row, sizes: Sequence[int], used: Sequence[Usage]) -> str:
    cpu, wall, memory = ([getattr(u, key) for u in used] for key in ("cpu", "wall", "megabytes"))
    cells = [
        name,
        f"{', '.join(f'{size:,}' for size in sizes)} {row.unit}" if row.unit else "",
        ", ".join(f"{each:.1f}" for each in cpu),
        ", ".join(f"{each:.1f}" for each in wall),
        ", ".join(f"{each:.0f}" for each in memory),
        *(growth(*each) if len(each) == len(SIZES) else "" for each in (sizes, cpu, memory)),
        row.note,
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=scaling.__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="all, if none is named")
    parser.add_argument("--list", action="store_true", help="show what each row runs")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the invented runs")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)!r}. --list shows them.")
    rows = {name: ROWS[name] for name in options.rows or ROWS}
    if options.list:
        print("\n".join(f"{name:<20}{row.text}" for name, row in rows.items()))
        return
    compile_sources()
    prepare_kernel()
    print("| Row | Inputs | CPU s | Wall s | Peak MB | Growth: input | CPU | memory | Note |")
    print("| --- " * 9 + "|")
    with tempfile.TemporaryDirectory() as folder, Inputs(Path(folder), options.keep) as inputs:
        for name, row in rows.items():
            asked = (
                size for key, size in zip(SIZES, row.sizes, strict=True) if key in options.sizes
            )
            sizes = list(dict.fromkeys(asked))
            print(line(name, row, sizes, [row.run(inputs, size) for size in sizes]), flush=True)


if __name__ == "__main__":
    main()
