"""Training on a sealed release, and predicting with the result."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.core.files.base import ContentFile

from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.models import Release
from labeling.progress import Progress, unwatched
from labeling.releases.entries import SPLITS, Entry
from labeling.releases.store import read_entries
from ml.classifiers import DEFAULT, classifier_class
from ml.models import Run
from ml.saving import load_model, save_model
from ml.scoring import score

_LENGTHS = {1: (3, 3), 2: (2, 5)}
_PENALTIES = [step / 20 for step in range(20, 33)]


def train(
    release: Release,
    track: int,
    model: str = DEFAULT,
    *,
    with_dev: bool = False,
    progress: Progress = unwatched,
) -> Run:
    """Fit on train, tune on dev, and score the splits that were not trained on."""
    classifier = classifier_class(model)(*_LENGTHS[track])
    entries = read_entries(release)
    splits = {split: [e for e in entries if e.split == split and e.label] for split in SPLITS}
    common = {language.common: language.varieties for language in release.languages} if track == 2 else {}

    def fit(chosen: Sequence[Entry]) -> None:
        pairs = [(entry.text, label) for entry in chosen for label in common.get(entry.label, [entry.label])]
        if not pairs:
            raise Refusal(f"Release “{release}” has nothing to train on.")
        classifier.fit(*zip(*pairs, strict=True))

    def scores(split: str) -> dict[str, Any]:
        chosen = splits[split]
        return score([e.label for e in chosen], classifier.predict([e.text for e in chosen]).tolist(), common)

    scorable = [split for split in ("dev", "test") if any(e.label not in common for e in splits[split])]
    fit(splits["train"])
    if "dev" in scorable:
        tried = {}
        for penalty in _PENALTIES:
            classifier.penalty = penalty
            tried[penalty] = scores("dev")["macro_f1"]
            progress(len(tried) / (len(_PENALTIES) + 2))
        classifier.penalty = max(tried, key=tried.__getitem__)
    if with_dev:
        fit(splits["train"] + splits["dev"])

    run = Run(release=release, track=track, model=model, with_dev=with_dev, parameters=classifier.get_params())
    run.scores = {split: scores(split) for split in scorable if split != "dev" or not with_dev}
    saved = io.BytesIO()
    save_model(saved, model, classifier, release=release.name, checksum=release.checksum, track=track)
    run.file.save(f"{release.name}-{track}-{model}.npz", ContentFile(saved.getvalue()))
    return run


def find_run(number: int) -> Run:
    try:
        return Run.objects.get(pk=number)
    except Run.DoesNotExist:
        raise Refusal(f"There is no run {number}.") from None


def predict(run: Run, texts: Iterable[str]) -> Iterator[str]:
    with run.file.open() as file:
        classifier = load_model(file)
    for chunk in chunks(texts, 5000):
        yield from classifier.predict(chunk).tolist()
