from django.db import models
from django.utils import timezone

from labeling.models import Release


class Run(models.Model):
    """A model trained on a release."""

    class Track(models.IntegerChoices):
        ONE = 1, "Track one"
        TWO = 2, "Track two"

    release = models.ForeignKey(Release, models.PROTECT, related_name="runs")
    track = models.PositiveSmallIntegerField(choices=Track)
    model = models.CharField(max_length=40)
    with_dev = models.BooleanField(default=False)
    parameters = models.JSONField()
    scores = models.JSONField(help_text="For each scored split.")
    file = models.FileField(upload_to="models")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Run {self.pk}"
