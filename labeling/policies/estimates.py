"""What is believed of a crowd, and the posterior that follows. Plain Python, since every vote's request runs it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

Matrix = Sequence[Sequence[float]]
"""A confusion matrix: `matrix[true][voted]` is the probability of that vote on an item with that true label."""

# Decisions from before a campaign's first refit are replayed with these three, so they never change.
_STARTING_ACCURACY = 0.8
_STARTING_SOURCE_ODDS = 2
_STARTING_THRESHOLD = 0.9


@dataclass(frozen=True)
class Estimates:
    labels: Sequence[str]
    # The labels' shares among the items of each source label, and under "" among those with none. This is how
    # the source bears witness, as reliably as it has turned out to.
    shares: Mapping[str, Sequence[float]]
    newcomer: Matrix
    threshold: float
    matrices: Mapping[str, Matrix] = field(default_factory=dict)
    # How many votes each annotator's matrix rests on.
    votes: Mapping[str, int] = field(default_factory=dict)

    def posterior(self, answers: Iterable[Sequence[str]], source: str = "") -> dict[str, float]:
        """Each label's probability, given answers that each start with an annotator and a label."""
        beliefs = self.shares.get(source) or self.shares[""]
        for answer in answers:
            matrix, voted = self.matrices.get(answer[0], self.newcomer), self.labels.index(answer[1])
            beliefs = [belief * row[voted] for belief, row in zip(beliefs, matrix, strict=True)]
            total = sum(beliefs)
            beliefs = [belief / total for belief in beliefs]
        return dict(zip(self.labels, beliefs, strict=True))


@cache
def starting_estimates(labels: tuple[str, ...]) -> Estimates:
    """Before the first refit: everyone is fairly good, and a source label is a hint."""
    size = len(labels)

    def leaning(towards: str, share: float) -> list[float]:
        return [share if label == towards else (1 - share) / (size - 1) for label in labels]

    hint = _STARTING_SOURCE_ODDS / (_STARTING_SOURCE_ODDS + size - 1)
    return Estimates(
        labels=labels,
        shares={"": [1 / size] * size} | {label: leaning(label, hint) for label in labels},
        newcomer=[leaning(label, _STARTING_ACCURACY) for label in labels],
        threshold=_STARTING_THRESHOLD,
    )
