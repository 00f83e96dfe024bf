"""Which server an address names. A credential belongs to one."""

from urllib.parse import urlsplit


def origin_of(url: str) -> str:
    """The scheme, host and port, without a login or a path, which may be secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()
