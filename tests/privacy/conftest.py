from tests.doors.web.conftest import api, server
from tests.features.chat.conftest import connect, phone

__all__ = ["api", "connect", "phone", "server"]
