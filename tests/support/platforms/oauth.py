"""A fake OAuth server, and the owner's browser. It checks PKCE, and can play Google, Oura or Strava."""

import base64
import hashlib
import re
import secrets
import time
from urllib.parse import parse_qsl, urlencode

import httpx

from tests.support.chat.fake import Fake, Reply

CLIENT_ID, CLIENT_SECRET = "client-of-the-tests", "secret-of-the-client"


def consent_page(told):
    return re.search(r"http://\S+", told)[0]


def browse(told):
    """A `tell` that opens the address, and follows the redirect back."""
    httpx.get(consent_page(told), follow_redirects=True)


class OAuthServer(Fake):
    def __init__(self):
        super().__init__()
        self.life, self.rotates, self.denies, self.withheld = 3600, False, False, ()
        self.gives_end = False  # `expires_at` in place of `expires_in`
        self.access_tokens, self.refresh_tokens, self._codes = set(), set(), {}

    def handle(self, request):
        if request.path == "/authorize":
            return self._authorize(request.query)
        assert (request.method, request.headers["Content-Type"]) == ("POST", "application/x-www-form-urlencoded")
        return self._token(dict(parse_qsl(request.body.decode()))) if request.path == "/token" else self.error(400)

    def error(self, status):
        return Reply(status, {"error": "invalid_request"})

    def _authorize(self, query):
        assert (query["client_id"], query["response_type"]) == (CLIENT_ID, "code")
        assert query["code_challenge_method"] == "S256"
        self._codes[code := secrets.token_hex()] = query
        scope = "".join(part for part in re.split(r"([ ,])", query["scope"]) if part not in self.withheld)
        back = {"error": "access_denied"} if self.denies else {"code": code, "scope": scope}
        return Reply(302, b"", {"Location": f"{query['redirect_uri']}?{urlencode(back | {'state': query['state']})}"})

    def _token(self, form):
        if (form["client_id"], form["client_secret"]) != (CLIENT_ID, CLIENT_SECRET):
            return Reply(401, {"error": "invalid_client"})
        if is_first := form["grant_type"] == "authorization_code":
            asked, digest = self._codes.pop(form["code"]), hashlib.sha256(form["code_verifier"].encode()).digest()
            assert base64.urlsafe_b64encode(digest).rstrip(b"=").decode() == asked["code_challenge"]
            assert form["redirect_uri"] == asked["redirect_uri"]
        elif form["refresh_token"] not in self.refresh_tokens:
            return Reply(400, {"error": "invalid_grant", "error_description": form["refresh_token"]})
        token = {"access_token": f"access-{secrets.token_hex()}", "token_type": "Bearer"}
        token |= {"expires_at": int(time.time()) + self.life} if self.gives_end else {"expires_in": self.life}
        self.access_tokens.add(token["access_token"])
        if is_first or self.rotates:
            token["refresh_token"] = f"refresh-{secrets.token_hex()}"
            self.refresh_tokens = {token["refresh_token"]}
        return Reply(200, token)
