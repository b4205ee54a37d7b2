"""Replays Potato's early stopping. `benchmarks.replay` runs this file with Potato's Python, and talks to it in JSON.

As in Potato, an item stops once it has two votes and its own model's posterior reaches the threshold, and it
resumes if a later fit disagrees. Votes are bought in rounds, with a fit to all items after each, which
spares Potato the cold start that truelabel's replay pays for.
"""

import json
import sys
from functools import cache
from statistics import fmean

from potato.psychometrics.config import PsychometricsConfig
from potato.psychometrics.irt import IRTModel


def play(items: list[list[list[str]]], truths: list[str], settings: list[tuple[float, int]]) -> list[list[float]]:
    """The accuracy and the votes per item, for each threshold and most votes."""

    @cache
    def fit(bought: tuple[int, ...]) -> list[tuple[str, float]]:
        votes = [(item, *vote[:2]) for item, count in enumerate(bought) for vote in items[item][:count]]
        reports = IRTModel().fit(votes).items()
        return [(reports[item].map_label, reports[item].prob) for item in range(len(items))]

    results = []
    for threshold, most in settings:
        bought, wanted = (), tuple(min(len(votes), PsychometricsConfig.min_annotators_per_item) for votes in items)
        # Stop when a round would buy under 1% more, as truelabel's schedule does.
        while sum(wanted) > 1.01 * sum(bought):
            bought = wanted
            wanted = tuple(
                min(count + (probability < threshold), most, len(votes))
                for count, (_, probability), votes in zip(bought, fit(bought), items, strict=True)
            )
        right = [label == truth for (label, _), truth in zip(fit(bought), truths, strict=True) if truth]
        results.append([fmean(right), fmean(bought)])
    return results


if __name__ == "__main__":
    request = json.load(sys.stdin)
    json.dump([play(items, truths, request["settings"]) for items, truths in request["shuffles"]], sys.stdout)
