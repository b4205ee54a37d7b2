"""Reads the files that people bring: one reader for items, votes, releases and predictions."""

from labeling.reading.cells import parse_list
from labeling.reading.options import Options
from labeling.reading.problems import FileError, Problems
from labeling.reading.schemas import ITEMS, LABELS, TEXTS, VOTES, Schema
from labeling.reading.tables import AS_FOUND, Row, Table, open_table, read_rows

__all__ = [
    "AS_FOUND",
    "ITEMS",
    "LABELS",
    "TEXTS",
    "VOTES",
    "FileError",
    "Options",
    "Problems",
    "Row",
    "Schema",
    "Table",
    "open_table",
    "parse_list",
    "read_rows",
]
