from django.db import models
from django.utils import timezone

from labeling.models.annotators import Annotator
from labeling.models.campaigns import Campaign


class Payment(models.Model):
    """Money that a crowd channel has paid out for a campaign."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="payments")
    annotator = models.ForeignKey(Annotator, models.PROTECT, null=True, related_name="payments")
    channel = models.CharField(max_length=20)
    reference = models.CharField(max_length=100, help_text="The channel's id for the work that was paid.")
    reward_cents = models.PositiveIntegerField()
    fee_cents = models.PositiveIntegerField()
    currency = models.CharField(max_length=3)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "channel", "reference"], name="paid_once")]

    def __str__(self) -> str:
        return f"{self.channel} {self.reference}"
