"""A user's own API tokens."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils import timezone

from annotation.accounts.credentials import digest, issue_token
from annotation.accounts.models import Token


def tokens_of(user: User) -> QuerySet[Token]:
    """Those that still work, newest first. Crowd guests label in the browser, and have none."""
    if user.annotators.exclude(channel="").exists():
        raise PermissionDenied("Guests cannot have API tokens.")
    return user.tokens.filter(revoked_at=None).order_by("-pk")


def make_token(user: User, name: str) -> tuple[Token, str]:
    """The token, and its secret, which cannot be had again."""
    tokens = tokens_of(user)
    secret = issue_token(user, name)
    return tokens.get(digest=digest(secret)), secret


def revoke(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())
