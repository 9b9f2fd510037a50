"""Only an admin may send a large request.

Waitress writes a whole request to disk before Django sees it, so this has to be decided from its headers.
"""

from contextlib import closing

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.http import HttpRequest, parse_cookie
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from annotation.access import is_admin
from annotation.api.credentials import BearerAuthentication, TokenAuthentication


def _is_from_admin(headers: dict[str, str]) -> bool:
    request = HttpRequest()
    request.META["HTTP_AUTHORIZATION"] = headers.get("AUTHORIZATION", "")
    request.session = SessionStore(parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME))
    with closing(connection):
        try:
            by_token = Request(request, authenticators=[BearerAuthentication(), TokenAuthentication()]).user
        except AuthenticationFailed:
            return False
        return is_admin(by_token) or is_admin(get_user(request))


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    _admitted = False

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        limit = settings.VISITOR_UPLOAD_LIMIT
        if max(self.content_length, self.body_bytes_received) > limit and not self._admitted:
            self._admitted = _is_from_admin(self.headers)
            if not self._admitted:
                self.error = RequestEntityTooLarge(f"Only an admin may send more than {limit // 10**6} MB.")
                self.completed, self.expect_continue = True, False
        return consumed


class GuardedChannel(HTTPChannel):  # type: ignore[misc]
    parser_class = _Parser
