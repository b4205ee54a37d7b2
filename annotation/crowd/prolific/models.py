from django.db import models
from django.utils import timezone

from annotation.crowd.studies.models import StudyLink

# Cents an hour.
MINIMUM_RATE = {"GBP": 600, "USD": 800}
RECOMMENDED_RATE = {"GBP": 900, "USD": 1200}


class Study(models.Model):
    """What an admin wants of a study on Prolific, and what Prolific last said of it."""

    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"
        PAUSED = "paused"
        STOPPED = "stopped"

    link = models.OneToOneField(StudyLink, models.CASCADE, related_name="study")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    description = models.TextField()
    url = models.TextField(help_text="Where Prolific sends participants.")
    project = models.CharField(max_length=100, blank=True)
    filters = models.JSONField(help_text="As Prolific takes them.")
    audience = models.TextField(blank=True, help_text="The filters in words.")
    minutes = models.PositiveIntegerField()
    reward_cents = models.PositiveIntegerField()
    currency = models.CharField(max_length=3)
    budget_cents = models.PositiveIntegerField()
    places = models.PositiveIntegerField()
    cost_cents = models.PositiveBigIntegerField(help_text="Of all the places, with fees and tax.")

    reference = models.CharField(max_length=100, blank=True, help_text="Prolific's id for the study.")
    status = models.CharField(max_length=30, blank=True, help_text="Prolific's.")
    held = models.BooleanField(default=False, help_text="Paused from here, and so ours to start again.")
    unfunded_places = models.PositiveIntegerField(default=0, help_text="Needed, and beyond the budget.")
    problem = models.TextField(blank=True, help_text="What went wrong in the last round.")
    setback = models.TextField(blank=True, help_text="Why the draft has to be confirmed again.")
    synced_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True, default=timezone.now, help_text="Empty once nothing more can change.")
    claimed_until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.link)

    def note(self, **fields: object) -> None:
        """Store just these fields, so that an admin and the poll never undo each other's changes."""
        Study.objects.filter(pk=self.pk).update(**fields)
        vars(self).update(fields)

    @property
    def published(self) -> bool:
        return self.status not in ("", "UNPUBLISHED")

    @property
    def hourly_cents(self) -> int:
        return self.reward_cents * 60 // self.minutes

    @property
    def fee_cents(self) -> int:
        """Fees and tax on one place."""
        return max(0, self.cost_cents // self.places - self.reward_cents)

    @property
    def affordable_places(self) -> int:
        return self.budget_cents * self.places // self.cost_cents


class Submission(models.Model):
    """Prolific's record of a participant's session, as last read."""

    UNDER_WAY = ("RESERVED", "ACTIVE")
    AWAITING_REVIEW = "AWAITING REVIEW"
    APPROVED = "APPROVED"
    # Each of these has used up one of the study's places.
    HANDED_IN = (AWAITING_REVIEW, APPROVED, "PARTIALLY APPROVED", "REJECTED")

    study = models.ForeignKey(Study, models.CASCADE, related_name="submissions")
    reference = models.CharField(max_length=100)
    participant = models.CharField(max_length=100)
    status = models.CharField(max_length=30)
    seconds = models.PositiveIntegerField(null=True, help_text="From start to completion.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "reference"], name="submission_once")]

    def __str__(self) -> str:
        return self.reference
