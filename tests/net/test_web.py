import gzip
import itertools
import time
from contextlib import closing

import pytest

from loom.core.errors import LoomError, Refused, UsageError
from loom.net import web
from tests.support.site import Site


@pytest.fixture
def site():
    with closing(Site()) as server:
        yield server


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1"),
    ],
)
def test_an_address_is_judged_without_connecting_to_it(address):
    assert not web.is_public(address) and web.is_public("93.184.215.14") and web.is_public("2606:2800::1")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_this_machine_is_refused_under_any_name(site, host):
    with pytest.raises(Refused, match="LOOM_FETCH_PRIVATE_ADDRESSES"):
        web.fetch(site.put("/", "x").replace("127.0.0.1", host), allow_private=False)
    assert not site.requests


def test_each_redirect_is_judged_again(site, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(web, "is_public", lambda address: next(verdicts))
    site.put("/inner", "x")
    with pytest.raises(Refused):
        web.fetch(site.put("/", "", status=302, Location="/inner"), allow_private=False)
    assert site.requests == ["/"]


@pytest.mark.parametrize("address", ["file:///etc/hostname", "tides", "http://", "http://me:hunter22@tides.invalid/"])
def test_only_a_plain_web_address_will_do(address):
    with pytest.raises(UsageError) as refusal:
        web.web_address(address)
    assert "hunter22" not in str(refusal.value)


def test_what_is_too_large_too_slow_or_never_ends_is_given_up(site):
    addresses = {
        site.put("/endless", itertools.repeat(b"x" * 65536)): "larger",
        site.put("/packed", gzip.compress(b"x" * 3_000_000), Content_Encoding="gzip"): "larger",
        site.put("/slow", (time.sleep(0.1) or b"x" for _ in itertools.count())): "slow|reached",
        site.put("/loop", "", status=301, Location="/loop"): "redirects",
        site.url + "/missing": "404",
    }
    for address, why in addresses.items():
        with pytest.raises(LoomError, match=why):
            web.fetch(address, allow_private=True, max_bytes=1_000_000, seconds=1 if "slow" in address else 60)
