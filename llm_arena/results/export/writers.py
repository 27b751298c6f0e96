"""Writing rows to a file as they come, in each format."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from llm_arena.results.export.columns import FLAG, NUMBER, TEXT, WHOLE
from llm_arena.results.export.rows import Row
from llm_arena.results.ratings.spreadsheet import as_text

Columns = Mapping[str, str]
AddRows = Callable[[Sequence[Row]], None]

_OUR_OWN = re.compile(r"[0-9a-f]{16}|\d{4}-\d\d-\d\dT[\d:+]+")  # fingerprints and times
_ROWS_IN_A_GROUP = 100_000


@contextmanager
def json_lines(path: Path, columns: Columns) -> Iterator[AddRows]:
    with path.open("w", encoding="utf-8", newline="\n") as file:

        def add(rows: Sequence[Row]) -> None:
            ordered = ({name: row[name] for name in columns or row} for row in rows)
            file.writelines(json.dumps(row) + "\n" for row in ordered)

        yield add


@contextmanager
def comma_separated(path: Path, columns: Columns) -> Iterator[AddRows]:
    def cell(value: object) -> object:
        is_written = isinstance(value, str) and not _OUR_OWN.fullmatch(value)
        return as_text(str(value)) if is_written else value

    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(columns)
        yield lambda rows: writer.writerows([cell(row[name]) for name in columns] for row in rows)


@contextmanager
def parquet(path: Path, columns: Columns) -> Iterator[AddRows]:
    import pyarrow as arrow
    from pyarrow.parquet import ParquetWriter

    types = {TEXT: "string", WHOLE: "int64", NUMBER: "float64", FLAG: "bool"}
    schema = arrow.schema([(name, types[kind]) for name, kind in columns.items()])
    waiting: list[Row] = []

    def encodable(value: Any) -> Any:
        return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value

    def flush() -> None:
        by_column = {name: [encodable(row[name]) for row in waiting] for name in columns}
        writer.write_table(arrow.table(by_column, schema))
        waiting.clear()

    def add(rows: Sequence[Row]) -> None:
        waiting.extend(rows)
        if len(waiting) >= _ROWS_IN_A_GROUP:
            flush()

    with ParquetWriter(path, schema) as writer:
        yield add
        flush()


WRITERS: dict[str, Callable[[Path, Columns], AbstractContextManager[AddRows]]] = {
    "csv": comma_separated,
    "jsonl": json_lines,
    "parquet": parquet,
}
