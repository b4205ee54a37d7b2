"""What is wrong with a file, gathered so that a person can mend several lines at one go."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NoReturn

from labeling.errors import Refusal
from labeling.reading import limits


class FileError(Refusal):
    """Names the places in a file that cannot be read, one to a line."""


@dataclass
class Problems:
    unit: str = "line"
    found: list[tuple[int, str]] = field(default_factory=list)

    def add(self, line: int, problem: object) -> None:
        self.found.append((line, f"{self.unit.capitalize()} {line}: {problem}"))
        if len(self.found) >= limits.PROBLEMS:
            raise self._error(f"The check stopped at {limits.PROBLEMS} problems.")

    def stop(self, line: int, problem: object) -> NoReturn:
        """Add a problem after which the rest of the file cannot be made out."""
        self.add(line, problem)
        raise self._error() from None

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Turn a refusal inside the block into a problem of this line."""
        try:
            yield
        except Refusal as refusal:
            self.add(line, refusal)

    def check(self) -> None:
        if self.found:
            raise self._error()

    def _error(self, *closing: str) -> FileError:
        return FileError("\n".join([*(message for _, message in sorted(self.found)), *closing]))


@dataclass
class Tally:
    """Counts the lines of one kind, and remembers the first few."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if self.count <= 5:
            self.first.append(line)

    def where(self, unit: str) -> str:
        more = ", …" if self.count > len(self.first) else ""
        return f"{unit}{'s' * (self.count > 1)} {', '.join(map(str, self.first))}{more}"


def quoted(value: str, most: int = 40) -> str:
    """A value from a file, cut and cleaned to stand in a message."""
    shown = "".join(character if character.isprintable() else " " for character in value[:most])
    return f"“{shown}{'…' * (len(value) > most)}”"
