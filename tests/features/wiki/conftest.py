import pytest

from loom.agent.session import Session
from loom.agent.tool import find_tool
from tests.support.site import Site


@pytest.fixture
def site(cleared_environment, monkeypatch):
    monkeypatch.setenv("LOOM_FETCH_PRIVATE_ADDRESSES", "1")
    server = Site()
    yield server
    server.close()


@pytest.fixture
def use(box):
    """Call a tool as a host would."""

    def call(tool, /, **arguments):
        vault = box.vault()
        return find_tool(vault.settings, tool).call(Session(vault, "host", hosted=True), arguments)

    return call
