from django.db import models
from django.utils import timezone

from labeling.models import Release
from ml.classifiers import find_model


class Run(models.Model):
    """A model trained on a release."""

    class Track(models.IntegerChoices):
        ONE = 1, "Track one"
        TWO = 2, "Track two"

    release = models.ForeignKey(Release, models.PROTECT, related_name="runs")
    track = models.PositiveSmallIntegerField(choices=Track)
    model = models.CharField(max_length=40)
    with_dev = models.BooleanField(default=False)
    extra = models.TextField(blank=True, help_text="Where further training text came from, and how much.")
    parameters = models.JSONField()
    versions = models.JSONField(default=dict, help_text="Of the libraries that trained it.")
    scores = models.JSONField(help_text="For each scored split: `macro_f1`, `interval`, `labels` and `confusion`.")
    dev_predictions = models.JSONField(default=list, help_text="A label for each of the dev split's entries.")
    seconds = models.FloatField(default=0)
    file = models.FileField(upload_to="models")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @property
    def name(self) -> str:
        """The papers call a model open if it has learnt from text beyond the release."""
        return f"{self.model}, open" if self.extra else self.model

    @property
    def is_large(self) -> bool:
        """Whether it needs an extra, and with it more memory than a web process should take."""
        return any(find_model(name).extra for name in (self.model, *self.parameters.get("members", ())))

    @property
    def dev_macro_f1(self) -> float | None:
        return self.scores.get("dev", {}).get("macro_f1")


class Served(models.Model):
    """The run that answers for a series of releases: those of the same campaigns, or one imported release."""

    series = models.TextField()
    track = models.PositiveSmallIntegerField(choices=Run.Track)
    run = models.OneToOneField(Run, models.PROTECT, related_name="served")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["series", "track"], name="one_served_run_for_each_track")]

    def __str__(self) -> str:
        return f"{self.series}, track {self.track}: {self.run}"
