from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from labeling.models import Campaign


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    ANNOTATOR = 1
    RESEARCHER = 2
    ADMIN = 3


class Grant(models.Model):
    """A user's role in one campaign or, with none, on the whole site."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="grants")
    campaign = models.ForeignKey(Campaign, models.CASCADE, null=True, related_name="grants")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "campaign"], name="one_role_in_a_campaign"),
            models.UniqueConstraint(fields=["user"], condition=Q(campaign=None), name="one_role_on_the_site"),
        ]

    def __str__(self) -> str:
        return f"{self.user}: {self.get_role_display()}"


class Token(models.Model):
    """A key to the API. Only its digest is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name or f"Token {self.pk}"


class SignInLink(models.Model):
    """Signs a user in once. Only its digest is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Link for {self.user}"
