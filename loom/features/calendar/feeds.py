"""The bytes of a calendar. A feed's address is a secret, so no error holds it."""

import re
from contextlib import closing
from pathlib import Path

from loom.core.errors import LoomError, NotFound

MOST_BYTES = 20_000_000
TOO_BIG = f"It is larger than {MOST_BYTES // 1_000_000} MB. Export or publish fewer years."


def download(address: str) -> bytes:
    from loom.net.service import Rejected, Service, TooBig

    with closing(Service("The feed", "LOOM_CALENDAR_ICS")) as service:
        try:
            return service.download(re.sub(r"(?i)^webcals?:", "https:", address), MOST_BYTES, follow_redirects=True)
        except TooBig:
            raise LoomError(TOO_BIG) from None
        except Rejected as error:
            raise Rejected(f"{error} Publish the calendar again, and put its address in LOOM_CALENDAR_ICS.") from None


def read(file: Path) -> bytes:
    try:
        if not file.is_file():
            raise NotFound("There is no such file. Check LOOM_CALENDAR_ICS. A feed starts with webcal:// or https://.")
        if file.stat().st_size > MOST_BYTES:
            raise LoomError(TOO_BIG)
        return file.read_bytes()
    except OSError as error:  # its name may be private
        raise LoomError(f"It cannot be read ({error.strerror}). Check the file and LOOM_CALENDAR_ICS.") from None
