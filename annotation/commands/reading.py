"""The flags of every command that reads a file."""

from argparse import ArgumentParser
from typing import Any

from labeling.reading import Options, Schema
from labeling.reading.options import FORMATS, NO_COLUMN, QUOTES, SEPARATORS

_COLUMN = "column:"


def add_reading_arguments(parser: ArgumentParser, schema: Schema, *, columns: bool = True) -> None:
    group = parser.add_argument_group("reading the file", "Needed only where a file is ambiguous.")
    group.add_argument("--encoding", default="", help="such as cp1252 (default: its byte-order mark's, or UTF-8)")
    for column in schema.names if columns else ():
        flags = [f"--{column}-column"]
        if "source" in schema.names[column]:
            flags.append("--source-column")
        unless = "" if column in schema.required else f", or {NO_COLUMN}"
        group.add_argument(*flags, dest=_COLUMN + column, metavar="C", help=f"a name, or a number from 1{unless}")
    group.add_argument("--header-line", type=int, metavar="N", help="the line that names the columns; 0 for none")
    group.add_argument("--separator", default="", metavar="S", help=f"{', '.join(SEPARATORS)} or any character")
    group.add_argument("--quotes", choices=QUOTES, help="whether quotes wrap cells, or are part of the text")
    group.add_argument("--file-format", choices=FORMATS, help="csv has any separator; text has a row to a line")
    group.add_argument("--sheet", default="", metavar="NAME", help="of a workbook")


def reading_options(options: dict[str, Any]) -> Options:
    """What those flags said, out of a command's options."""
    return Options(
        encoding=options["encoding"],
        format=options["file_format"] or "",
        separator=options["separator"],
        quotes=options["quotes"] or "",
        header_line=options["header_line"],
        sheet=options["sheet"],
        columns={key.removeprefix(_COLUMN): name for key, name in options.items() if key.startswith(_COLUMN) and name},
    )
