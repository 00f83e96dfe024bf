import pytest

from tests.support.chat.phone import FAKES, Phone, start_fake


@pytest.fixture
def connect(box, monkeypatch):
    fakes = []

    def phone_on(name):
        fakes.append(fake := start_fake(name))
        for variable, value in {**fake.env, "LOOM_CHAT_QUIET_HOURS": "none"}.items():
            monkeypatch.setenv(variable, value)
        phone = Phone(box, fake)
        phone.poll()
        return phone

    yield phone_on
    for fake in fakes:
        fake.close()
        assert fake.violations == []


@pytest.fixture
def phone(connect):
    return connect("telegram")


@pytest.fixture(params=FAKES)
def any_phone(connect, request):
    return connect(request.param)
