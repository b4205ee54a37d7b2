"""A file of any format as rows under a schema's column names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from labeling.errors import Refusal
from labeling.progress import Progress, unwatched
from labeling.reading import limits
from labeling.reading.cells import is_label
from labeling.reading.files import open_bytes
from labeling.reading.formats import open_source
from labeling.reading.layouts import Layout, count_names, find_layout, match_columns, usual_width
from labeling.reading.options import Options
from labeling.reading.problems import FileError, Problems, quoted
from labeling.reading.schemas import Schema
from labeling.reading.sources import Record, Source, is_filled, take_sample

AS_FOUND = Options()


@dataclass(slots=True)
class Row:
    """`row["text"]` is the cell of the schema's column, as written; empty if the file has no such column."""

    line: int
    cells: list[str]
    _layout: Layout

    def __getitem__(self, column: str) -> str:
        index = self._layout.columns.get(column)
        return "" if index is None else self.cells[index]

    @property
    def header(self) -> list[str]:
        return self._layout.header

    @property
    def extra(self) -> dict[str, str]:
        """The filled cells of all other columns. One with no name, or a repeated one, goes by its number."""
        header, taken = self.header, self._layout.columns.values()
        extra: dict[str, str] = {}
        if len(self.cells) > len(taken):
            for index, cell in enumerate(self.cells):
                if cell and index not in taken:
                    name = header[index].strip() if index < len(header) else ""
                    extra[name if name and name not in extra else f"column {index + 1}"] = cell
        return extra


class Table:
    """An open file. Going through it gives the good rows, and then raises what was wrong with the others."""

    def __init__(self, source: Source, schema: Schema, options: Options, problems: Problems) -> None:
        self.problems = problems
        self._source, self._schema, self._options = source, schema, options
        self._records = self._filled_records()
        self.sample = take_sample(self._records)
        self._layout = Layout([], {})
        self._filled = [column for column in schema.required if column not in schema.may_be_empty]

    def find_columns(self) -> None:
        try:
            if self.sample and self._source.names is not None:
                self._match_names(self._source.names)
            elif self.sample:
                self._layout = find_layout(self.sample, self._schema, self._options, prose=self._source.prose)
        except FileError:
            # A row that could not be read is the likelier cause.
            self.problems.check()
            raise

    @property
    def header(self) -> list[str]:
        """The columns' names as written; empty ones in a file that has no header."""
        return self._layout.header or list(self._source.names or ())

    @property
    def columns(self) -> dict[str, int]:
        """Where each of the schema's columns was found, counted from 0."""
        return self._layout.columns

    @property
    def first_row(self) -> int:
        """Where in `sample` the rows begin, below any title and header."""
        return self._layout.start

    @property
    def fraction_read(self) -> float:
        return self._source.fraction_read()

    def notes(self) -> list[str]:
        """How the file was understood, and what was odd in the rows read so far."""
        found = sorted(self.columns.items(), key=lambda column: column[1])
        places = ", ".join(f"{name} from {self._name_of(index)}" for name, index in found)
        unit = self.problems.unit
        notes = [f"Read as {self._source.description}{places and f': {places}'}.", *self._source.notes]
        if self._layout.start > 1:
            notes.append(
                f"What stands above the header, at {unit} {self.sample[self._layout.start - 1][0]}, is left out."
            )
        return notes + [f"{what}: {t.count:,} ({t.where(unit)})." for what, t in self._source.oddities.items()]

    def __iter__(self) -> Iterator[Row]:
        yield from self.good_rows()
        self.problems.check()

    def good_rows(self) -> Iterator[Row]:
        """For a caller who has problems of its own to add before it calls `problems.check`."""
        source, first_rows = self._source, self.sample[self.first_row :]
        widest = max(len(self.header), usual_width(first_rows))
        for line, cells in chain(first_rows, self._records):
            if source.names is not None:
                if len(source.names) > len(self._layout.header):
                    self._match_names(source.names)
            elif cells == self._layout.header and len(self.columns) > 1:
                source.oddities["Repeats of the header, which are left out"].add(line)
                continue
            row = Row(line, cells, self._layout)
            if problem := self._fit(row, widest) or self._check(row):
                self.problems.add(line, problem)
            else:
                yield row

    def _filled_records(self) -> Iterator[Record]:
        for line, cells in self._source.records:
            if len(cells) > limits.COLUMNS:
                self.problems.stop(line, f"it is over the limit of {limits.COLUMNS:,} columns.")
            if sum(map(len, cells)) > limits.ROW_CHARACTERS:
                self.problems.stop(line, f"it is over the limit of {limits.ROW_CHARACTERS:,} characters for a row.")
            if is_filled(cells):
                yield line, cells

    def _match_names(self, names: list[str]) -> None:
        columns, new = self.columns, names[len(self._layout.header) :]
        if not columns or count_names(new, self._schema, self._options):
            columns = match_columns(names, self._schema, self._options, "The file")
        self._layout = Layout(list(names), columns)

    def _name_of(self, index: int) -> str:
        return quoted(self.header[index].strip()) if self.header[index].strip() else f"column {index + 1}"

    def _fit(self, row: Row, widest: int) -> str | None:
        """Pad a row to the header's width, unless its cells have slipped out of their columns."""
        found, width = len(row.cells), len(row.header)
        if found == width:
            return None
        row.cells = row.cells + [""] * (width - found)
        if self._source.rigid:
            return None
        expected = f"expected {width} cells, and found {found}."
        if found > widest or is_filled(row.cells[width:]):
            return f"{expected} A text that holds the separator needs quotes around it."
        if found < width and "text" in self.columns:
            if len(row["id"].split()) > 1 or is_label(row["text"], self._schema.labels):
                return f"{expected} Is it a title, or part of a text whose line break has no quotes around it?"
            self._source.oddities["Rows with fewer cells than the others"].add(row.line)
        return None

    def _check(self, row: Row) -> str | None:
        for column in self._filled:
            if not row[column].strip():
                return f"there is no {column}."
        if len(row["text"]) > limits.TEXT_CHARACTERS:
            return f"the text is over the limit of {limits.TEXT_CHARACTERS:,} characters."
        return None


@contextmanager
def open_records(path: Path, schema: Schema, options: Options = AS_FOUND) -> Iterator[Table]:
    """A table whose columns are yet to be found, so that its `sample` can be shown even if that fails."""
    options = replace(options, columns={column: name for column, name in options.columns.items() if name})
    if unknown := options.columns.keys() - schema.names.keys():
        raise Refusal(f"There is no {min(unknown)} column to choose here, only {', '.join(schema.names)}.")
    problems = Problems()
    with open_bytes(path) as file:
        yield Table(open_source(file, path.name, schema, options, problems), schema, options, problems)


@contextmanager
def open_table(path: Path, schema: Schema, options: Options = AS_FOUND) -> Iterator[Table]:
    with open_records(path, schema, options) as table:
        table.find_columns()
        yield table


def read_rows(
    path: Path, schema: Schema, options: Options = AS_FOUND, *, progress: Progress = unwatched
) -> Iterator[Row]:
    """A file's rows in order, in constant memory. None comes after a bad one, so none is ever out of step."""
    with open_table(path, schema, options) as table:
        problems = table.problems.found
        for count, row in enumerate(table):
            if not problems or row.line < min(problems)[0]:
                yield row
            if count % 1000 == 0:
                progress(table.fraction_read)
