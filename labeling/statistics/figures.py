from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A statistic, or the reason why it is undefined. `low` and `high` bound its 95% interval, if it has one."""

    value: float | None
    undefined: str = ""
    low: float | None = None
    high: float | None = None


def share(part: float, whole: float, undefined: str) -> Figure:
    return Figure(part / whole) if whole else Figure(None, undefined)
