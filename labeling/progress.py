from collections.abc import Callable

Progress = Callable[[float], None]
"""Told by long work how far it has come, from 0 to 1."""


def unwatched(fraction: float) -> None:
    """The progress callback for work that nobody is watching."""
