"""API tokens and one-time sign-in links. Both are long and random, so a fast hash protects them."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from annotation.accounts.models import SignInLink, Token

LINK_LIFETIME = timedelta(days=7)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User, name: str = "") -> str:
    secret = secrets.token_hex(24)
    Token.objects.create(user=user, name=name, digest=digest(secret))
    return secret


def issue_link(user: User) -> str:
    """The path of a new sign-in link."""
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.create(user=user, digest=digest(secret), expires_at=timezone.now() + LINK_LIFETIME)
    return reverse("sign-in-link", args=[secret])


def redeem_link(secret: str) -> User | None:
    link = SignInLink.objects.filter(digest=digest(secret), expires_at__gt=timezone.now(), user__is_active=True).first()
    # Of two requests that arrive together, only one deletes the row.
    return link.user if link and link.delete()[0] else None
