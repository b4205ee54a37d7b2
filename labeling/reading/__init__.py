"""Reads the files that people bring."""

from labeling.reading.tables import ITEMS, VOTES, FileError, Row, Schema, read_rows

__all__ = ["ITEMS", "VOTES", "FileError", "Row", "Schema", "read_rows"]
