"""Training on a sealed release, and predicting with the result.

Importing this module is cheap: the numerical libraries come in with the first call that needs them.
"""

import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.files import File
from django.db import transaction

from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.models import Release
from labeling.progress import Progress, unwatched
from labeling.releases.store import read_entries
from ml.classifiers import DEFAULT, make_classifier
from ml.models import Run, Served
from ml.scoring import score
from ml.splits import Split, dev_split, extra_split, splits_of, unscored_labels

if TYPE_CHECKING:
    from ml.classifiers.base import Classifier

# Bounds the memory of `predict`, and is the batch that an adaptive model adapts to.
_CHUNK = 5000
_SET_BY_THE_RUN = {"track", "languages"}


def train(
    release: Release,
    track: int,
    model: str = DEFAULT,
    *,
    with_dev: bool = False,
    parameters: Mapping[str, Any] | None = None,
    extra: Release | Path | None = None,
    progress: Progress = unwatched,
) -> Run:
    """Tune on dev whatever `parameters` leave open, fit, and score the splits that were not trained on."""
    from ml.saving import library_versions

    started, parameters = time.monotonic(), parameters or {}
    if taken := _SET_BY_THE_RUN & parameters.keys():
        raise Refusal(f"The parameter {taken.pop()} comes from the release and the track, and cannot be set.")
    classifier = make_classifier(model, **parameters)
    classifier.set_params(track=track, languages=release.manifest["languages"])
    run = Run(release=release, track=track, model=model, with_dev=with_dev)

    entries = read_entries(release)
    splits, unscored = splits_of(entries), unscored_labels(release, track)
    training, dev = splits["train"], splits["dev"]
    if extra:
        added = extra_split(extra, release, entries)
        training, run.extra = training + added, f"{len(added.texts):,} texts from {extra.name}"
    if dev.is_scorable(unscored) and training.is_scorable(unscored):
        classifier.tune(training.texts, training.labels, dev.texts, dev.labels, keep=parameters)
    if with_dev:
        training += dev
    classifier.fit(training.texts, training.labels, lambda done: progress(0.05 + 0.85 * done))

    scored = [name for name in (["test"] if with_dev else ["dev", "test"]) if splits[name].is_scorable(unscored)]
    predicted = {name: list(_labels(classifier, splits[name].texts)) for name in scored}
    run.scores = {name: _scores(splits[name], predicted[name], unscored) for name in scored}
    run.dev_predictions = predicted.get("dev", [])
    run.parameters = {k: v for k, v in classifier.get_params(deep=False).items() if k not in _SET_BY_THE_RUN}
    run.versions, run.seconds = library_versions(), time.monotonic() - started
    _save(run, classifier)
    _serve_if_no_worse(run)
    return run


def find_run(number: int) -> Run:
    try:
        return Run.objects.get(pk=number)
    except Run.DoesNotExist:
        raise Refusal(f"There is no run {number}.") from None


def served_run(release: Release, track: int) -> Run | None:
    """The best run so far on this release, or on another of the same campaigns."""
    return Run.objects.filter(served__series=_series(release), track=track).first()


def load_classifier(run: Run) -> "Classifier":
    from ml.saving import load_model

    try:
        with run.file.storage.open(run.file.name) as file:
            return load_model(file)
    except FileNotFoundError:
        raise Refusal(f"The model file of run {run.pk} is missing. Restore it from a backup, or train again.") from None


def predict(run: Run, texts: Iterable[str]) -> Iterator[str]:
    """A label for each text, in order, with only a chunk of them in memory."""
    return _labels(load_classifier(run), texts)


def _labels(classifier: "Classifier", texts: Iterable[str]) -> Iterator[str]:
    for chunk in chunks(texts, _CHUNK):
        yield from classifier.predict(chunk).tolist()


def _scores(split: Split, predicted: list[str], unscored: Collection[str]) -> dict[str, Any]:
    from ml.significance import interval

    scores = score(split.labels, predicted, unscored)
    pairs = Counter(zip(split.labels, predicted, strict=True))
    confusion = {gold: {guess: n for (true, guess), n in pairs.items() if true == gold} for gold in scores["labels"]}
    return {**scores, "interval": interval(split.labels, predicted, unscored), "confusion": confusion}


def _save(run: Run, classifier: "Classifier") -> None:
    from ml.saving import save_model

    with tempfile.TemporaryFile() as file:
        origin = {"release": run.release.name, "checksum": run.release.checksum, "extra": run.extra}
        save_model(file, classifier, model=run.model, with_dev=run.with_dev, **origin)
        run.file.save(f"{uuid.uuid4().hex}.npz", File(file))


def _series(release: Release) -> str:
    campaigns = sorted(release.campaigns.values_list("pk", flat=True))
    return f"campaigns {' '.join(map(str, campaigns))}" if campaigns else f"release {release.pk}"


def _serve_if_no_worse(run: Run) -> None:
    """A run that was trained on dev cannot be judged on it, so it is never served."""
    if run.with_dev:
        return
    place = {"series": _series(run.release), "track": run.track}
    while True:
        with transaction.atomic():
            served, _ = Served.objects.get_or_create(**place, defaults={"run": run})
        if served.run == run or not _is_no_worse(run, served.run):
            return
        # The comparison is slow and holds no lock. If another run took the place meanwhile, compare with that.
        if Served.objects.filter(pk=served.pk, run=served.run).update(run=run):
            return


def _is_no_worse(run: Run, holder: Run) -> bool:
    """Both are scored on the later release's dev split. A text keeps its split, so neither has trained on it."""
    release = max(run.release, holder.release, key=lambda release: release.pk)
    try:
        ours, theirs = _dev_macro_f1(run, release), _dev_macro_f1(holder, release)
    except Refusal:
        # With no dev split, or a model that cannot be loaded here, nothing shows that the new one is as good.
        return False
    return ours >= theirs


def _dev_macro_f1(run: Run, release: Release) -> float:
    if run.release == release and run.dev_macro_f1 is not None:
        return run.dev_macro_f1
    dev = dev_split(release)
    return score(dev.labels, list(predict(run, dev.texts)), unscored_labels(release, run.track))["macro_f1"]
