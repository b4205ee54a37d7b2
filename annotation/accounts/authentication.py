from django.contrib.auth.models import User
from django.db.models import CharField, QuerySet
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from annotation.accounts.credentials import digest
from labeling.prepared import Slot, prepared


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        for user in _holder(digest=digest(key)):
            return user, None
        raise AuthenticationFailed("This token is unknown or revoked.")


@prepared
def _holder() -> QuerySet[User]:
    return User.objects.filter(tokens__digest=Slot("digest", CharField), tokens__revoked_at=None, is_active=True)
