from django.db import models
from django.utils import timezone

from labeling.models import Annotator, Campaign

CHANNEL_NAME = "link"


class Invitation(models.Model):
    """A link that lets new people into a campaign. Only the digest of its secret is stored."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="invitations")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    cap = models.PositiveIntegerField(null=True, help_text="The most people that it lets in.")
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= timezone.now():
            return "expired"
        return "full" if self.cap is not None and self.guests.count() >= self.cap else "open"


class Guest(models.Model):
    """An annotator who came by an invitation."""

    invitation = models.ForeignKey(Invitation, models.PROTECT, related_name="guests")
    annotator = models.OneToOneField(Annotator, models.CASCADE, related_name="guest")
    key = models.UUIDField(unique=True, help_text="With the site's signature, it makes their own link.")

    def __str__(self) -> str:
        return str(self.annotator)
