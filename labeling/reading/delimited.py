"""CSV, TSV and plain text: which separator a file has, what its quotes mean, and its records."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Any

from labeling.reading import limits
from labeling.reading.cells import is_id, is_label
from labeling.reading.layouts import count_names, find_header, guess_order, usual_width
from labeling.reading.options import SEPARATORS, Options
from labeling.reading.problems import Problems, Tally
from labeling.reading.schemas import Schema
from labeling.reading.sources import Record, Source, is_filled, take_sample

# No text holds a NUL, so with it as the separator each record is one cell.
_NO_SEPARATOR = "\0"
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(\r\n?|\n)', re.IGNORECASE)
_LINE_END = re.compile(r"\r\n?|\n")
# Comes along with a table that is copied out of a chat or a README.
_CODE_FENCE = re.compile(r"```\w*")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoting: bool = True
    # A space after each separator, which belongs to no cell.
    spaced: bool = False

    def reader(self, lines: Iterable[str], *, strict: bool) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )

    def __str__(self) -> str:
        if self.separator == _NO_SEPARATOR:
            return "one column, with CSV quoting" if self.quoting else "plain text, a row to a line"
        names = {character: f"{name}s" for name, character in SEPARATORS.items()}
        quotes = "" if self.quoting else ", with quotes as part of the text"
        return f"columns between {names.get(self.separator, f'“{self.separator}”')}{quotes}"


def read_delimited(
    lines: Iterator[str],
    head: str,
    suffix: str,
    schema: Schema,
    options: Options,
    problems: Problems,
    fraction_read: Callable[[], float],
) -> Source:
    """`head` is the start of the text, from which its dialect is read."""
    skipped = 0
    if options.format != "text" and (hint := _EXCEL_HINT.match(head)):
        options = replace(options, separator=options.separator or hint[1])
        head, lines, skipped = "\n" + head[hint.end() :], islice(lines, 1, None), 1
    is_table = options.format == "csv" or (not options.format and suffix in _TABLE_SUFFIXES)
    dialect = _find_dialect(head, is_table, schema, options)
    oddities: defaultdict[str, Tally] = defaultdict(Tally)
    records = _records(lines, skipped, dialect, options, problems, oddities)
    prose = dialect.separator == _NO_SEPARATOR and not is_table
    return Source(str(dialect), records, fraction_read, rigid=False, prose=prose, oddities=oddities)


def _records(
    lines: Iterator[str],
    skipped: int,
    dialect: _Dialect,
    options: Options,
    problems: Problems,
    oddities: defaultdict[str, Tally],
) -> Iterator[Record]:
    end, size = skipped, 0

    def measured() -> Iterator[str]:
        nonlocal size
        for text in lines:
            size += len(text)
            if size > limits.ROW_CHARACTERS:
                limit = f"the row is over the limit of {limits.ROW_CHARACTERS:,} characters."
                problems.stop(end + 1, f"{limit} Is a quote left open?")
            yield text

    reader = dialect.reader(measured(), strict=True)
    try:
        for cells in reader:
            line, end, size = end + 1, reader.line_num + skipped, 0
            if end > line:
                if not options.quotes and _swallows_rows(cells, dialect.separator):
                    problems.add(
                        line,
                        f"a quote opens here and closes on line {end}, yet each of these lines looks like a row. "
                        "Give --quotes text if quotes are part of the texts, or --quotes csv if this is one text.",
                    )
                    continue
                oddities["Rows in which a quoted cell runs over several lines"].add(line)
            elif len(cells) == 1 and dialect.separator != _NO_SEPARATOR and _CODE_FENCE.fullmatch(cells[0]):
                continue
            yield line, cells
    except csv.Error:
        problems.stop(
            end + 1,
            "a quote opens a cell here, and does not close at the cell's end. "
            "Mend it, or give --quotes text if quotes are part of the texts.",
        )


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a record of several lines could as well be that many rows between two stray quotes."""
    lines = [line.split(separator) for line in _LINE_END.split(separator.join(cells)) if line.strip()]
    if len(cells) < 2 or len(lines) < 2:
        return False
    if separator == "\t" and all(len(line) == len(cells) for line in lines):
        return True
    rows = [line for line in lines if len(line) >= len(cells)]
    alike = [sum(test(row[index]) for row in rows) for test, index in [(is_id, 0), (is_label, 0), (is_label, -1)]]
    return max(alike) > max(1, len(lines) / 2)


def _find_dialect(head: str, is_table: bool, schema: Schema, options: Options) -> _Dialect:
    def dialect_for(separator: str) -> _Dialect:
        if options.quotes:
            return _Dialect(separator, options.quotes == "csv")
        return _Dialect(separator, separator not in ("\t", _NO_SEPARATOR) or _is_quoted(head, separator))

    if options.format == "text":
        return _Dialect(_NO_SEPARATOR, options.quotes == "csv")
    given = options.separator_character
    candidates = [dialect_for(separator) for separator in given or SEPARATORS.values() if separator in head or given]
    samples = {dialect: _sample(head, dialect) for dialect in candidates}

    # First choice: the separator under which a header appears.
    headers = {}
    for dialect, sample in samples.items():
        if (at := find_header(sample, schema, options)) is not None and len(header := sample[at][1]) > 1:
            named = count_names(header, schema, options)
            if named > 1 or dialect.separator == "\t" or is_table or given or not _is_spaced([header]):
                headers[replace(dialect, spaced=_is_spaced([header]))] = (named, len(header))
    if headers:
        return max(headers, key=headers.__getitem__)

    one_column = dialect_for(_NO_SEPARATOR)
    if not given and find_header(_sample(head, one_column), schema, options, prose=not is_table) is not None:
        return one_column
    for dialect, sample in samples.items():
        if given or _divides_rows(sample, dialect.separator, is_table, schema):
            return replace(dialect, spaced=dialect.separator != "\t" and _is_spaced(cells for _, cells in sample))
    # A sentence of plain text may well stand in quotes. Only doubled ones show that a spreadsheet wrote it.
    return one_column if is_table or options.quotes or '"""' in head else _Dialect(_NO_SEPARATOR, quoting=False)


def _sample(head: str, dialect: _Dialect) -> list[Record]:
    reader = dialect.reader(io.StringIO(head, newline=""), strict=False)

    def records() -> Iterator[Record]:
        end = 0
        with suppress(csv.Error):
            for cells in reader:
                if is_filled(cells):
                    yield end + 1, cells[: limits.COLUMNS + 1]
                end = reader.line_num

    return take_sample(records())


def _is_spaced(rows: Iterable[list[str]]) -> bool:
    later = [cell for cells in rows for cell in cells[1:] if cell]
    return bool(later) and all(cell.startswith(" ") for cell in later)


def _divides_rows(sample: list[Record], separator: str, is_table: bool, schema: Schema) -> bool:
    """Whether, in a file with no header, a character separates columns and is not the texts' own punctuation."""
    rows = [cells for _, cells in sample if len(cells) > 1]
    if len(rows) * 2 < len(sample) or not rows:
        return False
    if separator == "\t":
        return True
    if all(is_label(separator.join(cells), schema.labels) for cells in rows):
        return False
    order, width = guess_order(sample, schema) or (), usual_width(sample)
    labelled = "label" in order and all(
        is_label(cells[order.index("label")], schema.labels) for cells in rows[1:20] or rows if len(cells) == width
    )
    unspaced = fmean(any(not cell.startswith(" ") for cell in cells[1:]) for cells in rows) >= 0.8
    return (labelled or unspaced) if is_table else (labelled and unspaced)


def _is_quoted(head: str, separator: str) -> bool:
    """Whether a CSV writer put these quotes there. Spreadsheets and DSL-TL quote cells; DSLCC and DSL-ML do not."""
    edge = f"{re.escape(separator)}\r\n"
    wrapped = re.compile(f'(?<![^{edge}])"[^"]*+(?:""[^"]*+)*+"(?![^{edge}])')
    for_quoting = sum(5 if '""' in cell[1:-1] else 1 for cell in wrapped.findall(head))
    against = sum('"' in line for line in _LINE_END.split(wrapped.sub("", head)))
    return not against or for_quoting > against
