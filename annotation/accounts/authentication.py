from django.contrib.auth.models import User
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from annotation.accounts.credentials import digest


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        try:
            return User.objects.get(tokens__digest=digest(key), tokens__revoked_at=None, is_active=True), None
        except User.DoesNotExist:
            raise AuthenticationFailed("This token is unknown or revoked.") from None
