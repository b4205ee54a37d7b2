import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labeling.errors import Refusal


class FileError(Refusal):
    def __init__(self, line: int, problem: object) -> None:
        super().__init__(f"Line {line}: {problem}")


@dataclass(frozen=True)
class Schema:
    """The columns to find: their names in a header, and their order by width in a file without one."""

    names: dict[str, set[str]]
    required: set[str]
    headerless: dict[int, tuple[str, ...]]


ITEMS = Schema(
    {
        "id": {"id"},
        "text": {"text", "sentence", "instance"},
        "label": {"source", "label", "new.gold.label"},
        "markers": {"markers"},
    },
    {"text"},
    {1: ("text",), 3: ("id", "text", "label")},
)
VOTES = Schema(
    {"item": {"item"}, "annotator": {"annotator"}, "label": {"label"}, "markers": {"markers"}},
    {"item", "annotator", "label"},
    {},
)


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_rows(path: Path, schema: Schema) -> Iterator[Row]:
    """The rows of a CSV, TSV or JSON Lines file, under the schema's column names."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = _json_lines(file, schema) if path.suffix == ".jsonl" else _delimited(file, schema)
            for row in rows:
                if missing := [column for column in sorted(schema.required) if not row[column].strip()]:
                    raise FileError(row.line, f"there is no {missing[0]}.")
                yield row
    except UnicodeDecodeError:
        raise Refusal(f"{path.name} is not UTF-8 text.") from None
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None


def _column(name: str, schema: Schema) -> str:
    return next((column for column, names in schema.names.items() if name.strip().lower() in names), "")


def _json_lines(file: Any, schema: Schema) -> Iterator[Row]:
    for line, text in enumerate(file, 1):
        if not text.strip():
            continue
        try:
            record = dict(json.loads(text))
        except (ValueError, TypeError):
            raise FileError(line, "this is not a JSON object.") from None
        cells = {key: value for key, value in record.items() if value is not None}
        yield Row(line, {_column(k, schema): v if isinstance(v, str) else json.dumps(v) for k, v in cells.items()})


def _delimited(file: Any, schema: Schema) -> Iterator[Row]:
    tabs = file.name.endswith(".tsv") or "\t" in file.readline()
    file.seek(0)
    reader = csv.reader(file, delimiter="\t" if tabs else ",", strict=True)
    columns: tuple[str, ...] = ()
    end = 0
    try:
        for cells in reader:
            line, end = end + 1, reader.line_num
            if not any(cells):
                continue
            if not columns:
                columns = tuple(_column(cell, schema) for cell in cells)
                if schema.required <= set(columns):
                    continue
                if not (columns := schema.headerless.get(len(cells), ())):
                    raise FileError(line, f"expected a header with {', '.join(sorted(schema.required))}.")
            if len(cells) != len(columns):
                raise FileError(line, f"expected {len(columns)} cells, and found {len(cells)}.")
            yield Row(line, dict(zip(columns, cells, strict=True)))
    except csv.Error as error:
        raise FileError(end + 1, f"a quote is not closed where it should be ({error}).") from None
