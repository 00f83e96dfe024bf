from tests.features.chat.conftest import connect, phone
from tests.web.conftest import api, server

__all__ = ["api", "connect", "phone", "server"]
