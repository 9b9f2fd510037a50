"""Personal tokens, and the pace at which a visitor without one may ask.

A token is "USER_SECRET". Only a digest is stored, and the password's hash is part of it: a copy of the
database gives no token away, and a new password ends the token as it ends the sessions.
"""

import hashlib
import re
import secrets

from django.contrib.auth.models import User
from django.db import transaction
from rest_framework import authentication, throttling
from rest_framework.authtoken.models import Token
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotation.access import client_address, is_curator

_TOKEN = re.compile(r"([0-9]{1,9})_[0-9a-f]{40}")


@transaction.atomic
def issue_token(user: User) -> str:
    """It replaces the user's earlier one."""
    locked = User.objects.select_for_update().get(pk=user.pk)
    token = f"{user.pk}_{secrets.token_hex(20)}"
    revoke_token(user)
    Token.objects.create(user=user, key=_digest(token, locked))
    return token


def revoke_token(user: User) -> None:
    Token.objects.filter(user=user).delete()


def _digest(token: str, user: User) -> str:
    return hashlib.blake2b(f"{token} {user.password}".encode(), digest_size=20).hexdigest()


class BearerAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        if match := _TOKEN.fullmatch(key):
            stored = (
                Token.objects.filter(user=int(match[1]), user__is_active=True).select_related("user").first()
            )
            if stored and secrets.compare_digest(stored.key, _digest(key, stored.user)):
                return stored.user, stored
        raise AuthenticationFailed("The token is not valid. Revoking it or changing the password ends it.")


class TokenAuthentication(BearerAuthentication):
    """The keyword that clients of other Django sites send."""

    keyword = "Token"


class VisitorThrottle(throttling.SimpleRateThrottle):
    rate = "600/min"
    scope = "visitor"

    def get_cache_key(self, request: Request, view: object) -> str | None:
        return None if is_curator(request.user) else f"{self.scope}-{client_address(request)}"
