import logging
import multiprocessing
import os
import sys
from dataclasses import replace

import httpx
import pytest

from loom.core.errors import LoomError, NothingDone, Refused, SettingError
from loom.net.oauth import Provider, access_token, sign_in
from loom.net.token_store import is_signed_in, sign_out, token_file
from tests.support.platforms.oauth import CLIENT_ID, CLIENT_SECRET, OAuthServer, browse, consent_page


@pytest.fixture
def server():
    server = OAuthServer()
    yield server
    server.close()
    assert server.violations == []


@pytest.fixture
def ring(server):
    urls = f"{server.url}/authorize", (f"{server.url}/token",)
    return Provider("ring", "Ring", "LOOM_RING", CLIENT_ID, CLIENT_SECRET, *urls, ("daily", "sleep"))


def refreshes(server):
    return [request.path for request in server.requests if b"grant_type=refresh_token" in request.body]


@pytest.mark.parametrize("gives_end", [False, True])
def test_a_sign_in_is_kept_privately_until_signing_out(server, ring, caplog, capfd, gives_end):
    caplog.set_level(logging.DEBUG)
    server.gives_end = gives_end
    sign_in(ring, browse)
    assert is_signed_in("ring") and {access_token(ring)} == server.access_tokens and not refreshes(server)
    assert [path.stat().st_mode & 0o777 for path in (token_file("ring"), token_file("ring").parent)] == [0o600, 0o700]
    said = caplog.text + "".join(capfd.readouterr()) + repr(ring)
    assert not [secret for secret in (CLIENT_SECRET, *server.access_tokens, *server.refresh_tokens) if secret in said]
    assert (sign_out("ring"), sign_out("ring"), is_signed_in("ring")) == (True, False, False)
    with pytest.raises(NothingDone, match="loom connect ring"):
        access_token(ring)


def test_the_redirect_can_be_pasted_after_a_wrong_try(server, ring, monkeypatch):
    reading, writing = os.pipe()
    told = []

    def paste(text):
        if not told:
            ended_at = httpx.get(consent_page(text)).headers["Location"]
            os.write(writing, f"é\n{ended_at.replace('state=', 'state=x')}\n\n '{ended_at}' ".encode())
            os.close(writing)
        told.append(text)

    with open(reading) as typed:
        monkeypatch.setattr(sys, "stdin", typed)
        sign_in(ring, paste)
    assert access_token(ring) in server.access_tokens
    assert ["Paste the whole address" in text for text in told] == [False, True, True]


def test_a_redirect_with_another_state_is_turned_away(ring):
    def knock(text):
        ended_at = httpx.get(consent_page(text)).headers["Location"]
        assert httpx.get(ended_at.replace("state=", "state=x")).status_code == 400

    with pytest.raises(LoomError, match="not finished in time"):
        sign_in(ring, knock, seconds=0.1)
    assert not is_signed_in("ring")


def test_a_sign_in_that_fails_says_why_and_keeps_nothing(server, ring):
    with pytest.raises(SettingError, match="LOOM_RING_CLIENT_ID"):
        sign_in(replace(ring, client_id=""), browse)
    with pytest.raises(NothingDone, match=r"invalid_client.*LOOM_RING_CLIENT_SECRET"):
        sign_in(replace(ring, client_secret="wrong"), browse)
    with pytest.raises(LoomError, match="cannot listen"):
        sign_in(replace(ring, redirect_port=httpx.URL(server.url).port), browse)
    server.withheld = ("sleep",)
    with pytest.raises(Refused, match="did not grant sleep"):
        sign_in(replace(ring, scope_separator=","), browse)
    server.denies = True
    with pytest.raises(Refused, match="access_denied"):
        sign_in(ring, browse)
    assert not is_signed_in("ring")


@pytest.mark.parametrize("rotates", [False, True])
def test_the_refresh_token_is_kept_or_replaced_and_a_second_address_is_tried(server, ring, rotates):
    server.life, server.rotates = 1, rotates
    ring = replace(ring, token_urls=(f"{server.url}/old", *ring.token_urls))
    sign_in(ring, browse)
    assert len({access_token(ring), access_token(ring)} & server.access_tokens) == 2
    assert refreshes(server) == ["/old", "/token"] * 2


def test_processes_share_one_use_of_a_refresh_token(server, ring):
    server.life, server.rotates = 1, True
    sign_in(ring, browse)
    server.life, context = 3600, multiprocessing.get_context("spawn")
    with context.Pool(3, context.Barrier(3).wait) as pool:
        tokens = pool.map(access_token, [ring] * 3, chunksize=1)
    assert len(set(tokens)) == len(refreshes(server)) == 1


def test_an_outage_keeps_the_sign_in_and_a_lapse_names_the_fix(server, ring):
    server.life = 1
    sign_in(ring, browse)
    server.fault = lambda request: 503
    with pytest.raises(NothingDone, match="is down"):
        access_token(ring)
    server.fault = lambda request: None
    assert access_token(ring) in server.access_tokens
    dead = server.refresh_tokens.pop()
    with pytest.raises(NothingDone, match=r"lapsed \(invalid_grant\). Run `loom connect ring`") as raised:
        access_token(ring)
    assert dead not in str(raised.value)
    token_file("ring").write_text("{")
    with pytest.raises(NothingDone, match="loom connect ring"):
        access_token(ring)
