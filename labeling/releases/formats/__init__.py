"""Export formats. Each is a function from a release and its entries to named files."""

from collections.abc import Callable, Iterator, Sequence

from labeling.models import Release
from labeling.releases.entries import Entry
from labeling.releases.formats import dsl_tl

Format = Callable[[Release, Sequence[Entry]], Iterator[tuple[str, bytes]]]

FORMATS: dict[str, Format] = {"dsl-tl": dsl_tl.files}
