"""Works out from a file's first records where its header is, and which column is which."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from labeling.errors import Refusal
from labeling.reading.cells import is_label, likeness
from labeling.reading.options import NO_COLUMN, Options
from labeling.reading.problems import FileError, quoted
from labeling.reading.schemas import Schema, plain
from labeling.reading.sources import Record

_TITLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    header: list[str]
    columns: dict[str, int]
    # How many records, the header among them, come before the first row.
    start: int = 0


def find_layout(sample: Sequence[Record], schema: Schema, options: Options, *, prose: bool) -> Layout:
    at = find_header(sample, schema, options, prose=prose)
    if at is not None:
        line, header = sample[at]
        return Layout(header, match_columns(header, schema, options, f"The header, at line {line},"), at + 1)
    width = filled_width(sample)
    guess = guess_order(sample, schema) or ()
    chosen = {
        column: _choose(column, name, [""] * width, "With no header, the file")
        for column, name in options.columns.items()
    }
    columns = {name: index for index, name in enumerate(guess) if index not in chosen.values()} | chosen
    found = {column: index for column, index in columns.items() if index is not None}
    missing = [column for column in schema.names if column in schema.required and column not in found]
    if missing or (options.header_line is None and not prose and _starts_with_names(sample, found, schema)):
        line, cells = next((record for record in sample if len(record[1]) >= width), sample[0])
        raise _no_column(missing or [*schema.required], cells, f"Line {line}", headerless=True)
    return Layout([""] * width, found)


def find_header(sample: Sequence[Record], schema: Schema, options: Options, *, prose: bool = False) -> int | None:
    """The index of the record that names the most columns. Whatever is above it is a title."""
    if options.header_line == 0 or not sample:
        return None
    if options.header_line:
        for index, (line, _) in enumerate(sample):
            if line == options.header_line:
                return index
        raise Refusal(f"Line {options.header_line} cannot be the header: it is empty, or too far down.")
    known = _known_names(schema, options)
    best, most, widest = None, 0, 0
    for index, (_, cells) in enumerate(sample[: 1 if prose else _TITLE_ROWS]):
        named = sum(len(cell) < 100 and plain(cell) in known and not _is_sentence(cell) for cell in cells)
        filled = sum(bool(cell.strip()) for cell in cells)
        # One name can be chance, as in a row of data whose text is the word "text".
        is_data = widest >= max(filled, 2) or any(
            is_label(cell, schema.labels) for cell in cells[1:] if plain(cell) not in known
        )
        is_data |= filled == 1 and index > 2
        if named > most and (named > 1 or not is_data):
            best, most = index, named
        widest = max(widest, filled)
    if best is not None and most == 1 and not names_a_required_column(sample[best][1], schema, options):
        # DSLCC's label for Indonesian is "id".
        return None if best or guess_order(sample, schema) else best
    return best


def count_names(cells: Sequence[str], schema: Schema, options: Options) -> int:
    return len(_known_names(schema, options).intersection(map(plain, cells)))


def _known_names(schema: Schema, options: Options) -> set[str]:
    given = [name for name in options.columns.values() if not name.isdecimal() and name != NO_COLUMN]
    groups = [*schema.names.values(), *schema.fallbacks.values(), given]
    return {plain(name) for names in groups for name in names} - {""}


def _is_sentence(cell: str) -> bool:
    return cell.rstrip().endswith((".", "!", "。"))


def names_a_required_column(cells: list[str], schema: Schema, options: Options) -> bool:
    names = [name for c in schema.required for name in (*schema.names[c], *schema.fallbacks.get(c, ()))]
    return not set(map(plain, cells)).isdisjoint(map(plain, [*names, *options.columns.values()]))


def match_columns(header: list[str], schema: Schema, options: Options, subject: str) -> dict[str, int]:
    chosen = {column: _choose(column, name, header, subject) for column, name in options.columns.items()}
    columns = {column: index for column, index in chosen.items() if index is not None}
    if len(set(columns.values())) < len(columns):
        raise Refusal("One column of the file is chosen for two purposes.")
    for tier in (schema.names, schema.fallbacks):
        for column, names in tier.items():
            if column in chosen or column in columns:
                continue
            wanted = set(map(plain, names))
            found = [i for i, name in enumerate(header) if plain(name) in wanted and i not in columns.values()]
            if len(found) > 1:
                rivals = " and ".join(f"{quoted(header[index])} (column {index + 1})" for index in found[:4])
                raise FileError(f"{subject} has {rivals}. Say which is the {column} with --{column}-column.")
            if found:
                columns[column] = found[0]
    if missing := [column for column in schema.names if column in schema.required and column not in columns]:
        raise _no_column(missing, header, subject, headerless=False)
    return columns


def _choose(column: str, name: str, header: list[str], subject: str) -> int | None:
    if name == NO_COLUMN:
        return None
    if name.isdecimal() and len(name) < 9:
        found = [int(name) - 1] if 0 < int(name) <= len(header) else []
    else:
        found = [index for index, cell in enumerate(header) if cell == name]
        found = found or [index for index, cell in enumerate(header) if cell and plain(cell) == plain(name)]
    if len(found) != 1:
        choices = f"its columns are {_listed(header)}" if any(header) else f"give a number from 1 to {len(header)}"
        how_many = "more than one" if found else "no"
        raise FileError(f"{subject} has {how_many} column {quoted(name)} for --{column}-column: {choices}.")
    return found[0]


def _no_column(missing: list[str], cells: list[str], subject: str, *, headerless: bool) -> FileError:
    flags = " and ".join(f"--{column}-column" for column in missing)
    advice = f"Choose with {flags}, by name or number"
    if headerless:
        advice += ". If the file has no header, remove any title and add --header-line 0"
        advice += "; for a sentence a line, give --file-format text" * ("text" in missing)
    return FileError(f"{subject} names no {' or '.join(missing)} column: it has {_listed(cells)}. {advice}.")


def _listed(cells: list[str]) -> str:
    return ", ".join(map(quoted, cells[:12])) + ", …" * (len(cells) > 12)


def usual_width(sample: Sequence[Record]) -> int:
    widths = Counter(len(cells) for _, cells in sample)
    return max(widths, key=widths.__getitem__, default=0)


def filled_width(sample: Sequence[Record]) -> int:
    """The usual number of cells, without the empty columns that a spreadsheet leaves at the right."""
    width = usual_width(sample)
    while width > 1 and not any(cells[width - 1].strip() for _, cells in sample if len(cells) >= width):
        width -= 1
    return width


def guess_order(sample: Sequence[Record], schema: Schema) -> tuple[str, ...] | None:
    """Of the orders that a file without a header can have, the one that its cells look most like."""
    width = filled_width(sample)
    rows = [cells for _, cells in sample if len(cells) >= width]
    scores = {
        order: [fmean(likeness(row[index], name, schema.labels) for row in rows) for index, name in enumerate(order)]
        for order in schema.headerless
        if len(order) == width
    }
    possible = [order for order in scores if width == 1 or min(scores[order]) >= 0.25]
    return max(possible, key=lambda order: sum(scores[order]), default=None)


def _starts_with_names(sample: Sequence[Record], columns: dict[str, int], schema: Schema) -> bool:
    """Whether the first record is bare words above rows that are clearly something else: an unknown header."""
    (_, first), rest = sample[0], [cells for _, cells in sample[1:]]
    if not rest or len(first) <= max(columns.values()) or any(len(cell.split()) > 2 for cell in first):
        return False
    kinds = {column: index for column, index in columns.items() if column in ("id", "text", "label")}

    def fits(cells: list[str], column: str) -> bool:
        index = kinds[column]
        return index < len(cells) and likeness(cells[index], column, schema.labels) == 1

    decisive = [column for column in kinds if column != "text"] or list(kinds)
    if any(fits(first, column) for column in decisive) or any(map(_is_sentence, first)):
        return False
    return any(fmean(fits(cells, column) for cells in rest) >= 0.9 for column in decisive)
