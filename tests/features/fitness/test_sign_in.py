from contextlib import closing

import pytest

from loom.core.errors import Refused
from loom.net.token_store import is_signed_in
from tests.support.fitness import FakeStrava


def test_a_sign_in_with_every_box_unticked_is_refused(box, monkeypatch):
    with closing(FakeStrava()) as strava:
        for name, value in strava.env.items():
            monkeypatch.setenv(name, value)
        strava.withheld = ("activity:read_all", "read", ",")
        with pytest.raises(Refused, match="did not grant activity:read_all"):
            strava.sign_in()
    assert not is_signed_in("strava")
