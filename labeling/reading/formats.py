"""Tells a file's format from its content, and only then from its name."""

from itertools import chain
from pathlib import Path
from typing import IO

from labeling.errors import Refusal
from labeling.reading.delimited import read_delimited
from labeling.reading.files import decode, first_bytes, size_of, split_lines
from labeling.reading.json_values import STARTS_AS_JSON, read_json
from labeling.reading.options import Options
from labeling.reading.problems import Problems
from labeling.reading.schemas import Schema
from labeling.reading.sources import Source

_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file, or one with a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\x1f\x8b": "packed twice",
    b"SQLite format": "a database",
    b"ARROW1": "an Arrow file",
    b"<?xml ": "XML",
    b"<!DOCTYPE ": "a web page",
    b"<!doctype ": "a web page",
    b"version https://": "a Git LFS pointer, not the data",
}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def open_source(file: IO[bytes], name: str, schema: Schema, options: Options, problems: Problems) -> Source:
    start = first_bytes(file)
    if start.startswith(b"PK\x03\x04"):
        from labeling.reading.workbooks import read_workbook

        return read_workbook(file, schema, options, problems)
    if start.startswith(b"PAR1\x15"):
        from labeling.reading.parquet import read_parquet

        return read_parquet(file, problems)
    for signature, what in _FOREIGN.items():
        if start.startswith(signature) and not options.format:
            raise Refusal(f"The file is {what}. Save it as CSV, xlsx, JSON, Parquet or plain text.")

    size = max(size_of(file), 1)
    pieces = decode(file, options.encoding, problems)
    head = next(pieces, "")
    pieces = chain([head] if head else [], pieces)
    suffix = Path(name.lower().removesuffix(".gz")).suffix

    def fraction_read() -> float:
        return min(1, file.tell() / size)

    if options.format == "json" or (not options.format and (suffix in _JSON_SUFFIXES or STARTS_AS_JSON.match(head))):
        return read_json(pieces, head, schema, options, problems, fraction_read)
    return read_delimited(split_lines(pieces, problems), head, suffix, schema, options, problems, fraction_read)
