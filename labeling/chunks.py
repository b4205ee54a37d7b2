from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Lists of `size` values; by default, as many as one short transaction takes."""
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk
