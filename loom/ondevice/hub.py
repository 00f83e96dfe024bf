"""Download files from Hugging Face or a mirror. Only a model's name leaves the machine."""

import hashlib
import logging
import os
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import HfFileMetadata, constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.utils.tqdm import tqdm

from loom.core.settings.addresses import origin_of
from loom.ondevice.catalogue import TRIED, NotFetched

HUGGING_FACE = "https://huggingface.co"
CHECK_THE_NETWORK = "Check the network, and try again."


def hub_options(url: str) -> dict[str, Any]:
    """Give the library's arguments for the hub that the settings name. The owner's token is not for a mirror."""
    endpoint = (url or os.environ.get("HF_ENDPOINT") or HUGGING_FACE).rstrip("/")
    return {"endpoint": endpoint, "token": None if endpoint == HUGGING_FACE else False}


class HubModel:
    """A model's files on the hub, all of one revision."""

    def __init__(self, url: str, name: str) -> None:
        self._name, self._options = name, hub_options(url)
        self._revision: str | None = None
        self._found: dict[str, HfFileMetadata | None] = {}
        if name in TRIED:  # they are public, so the hub need not learn who asks
            self._revision, self._options["token"] = TRIED[name].revision, False
        # The library takes these from no argument. Xet would keep a second cache, and a chunk is a step of the bar.
        vars(constants).update(HF_HUB_DISABLE_TELEMETRY=True, HF_HUB_DISABLE_XET=True, DOWNLOAD_CHUNK_SIZE=1 << 20)
        logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)

    def has(self, file: str) -> bool:
        return self._about(file) is not None

    def size_of(self, file: str) -> int:
        return (about.size or 0) if (about := self._about(file)) else 0

    def download(self, file: str, folder: Path, count: Callable[[int], None]) -> None:
        """Save a file in a folder, calling `count` with the size of each piece. The library checks only its length."""

        class Bar(tqdm):
            def __init__(self, **_: object) -> None:
                super().__init__(disable=True)  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                count(int(n or 0))

        places: dict[str, Any] = {"local_dir": folder, "cache_dir": folder}
        try:
            hf_hub_download(self._name, file, revision=self._revision, tqdm_class=Bar, **places, **self._options)
        except Exception as error:  # the library passes on those of its HTTP client, and of the file system
            raise self._failure(error) from error
        if (about := self._about(file)) and not _matches(folder / file, about.etag or ""):
            raise NotFetched(f"{self._name} arrived damaged", "Try again. If it happens again, use another hub.")

    def _about(self, file: str) -> HfFileMetadata | None:
        if file not in self._found:
            try:
                url = hf_hub_url(self._name, file, revision=self._revision, endpoint=self._options["endpoint"])
                self._found[file] = about = get_hf_file_metadata(url, **self._options)
                self._revision = self._revision or about.commit_hash
            except Exception as error:
                if _status_of(error) != 404 or isinstance(error, errors.RepositoryNotFoundError):
                    raise self._failure(error) from error
                self._found[file] = None
        return self._found[file]

    def _failure(self, error: Exception) -> Exception:
        if isinstance(error, OSError) and error.errno:  # the disk's, which `explain` has words for
            return OSError(error.errno, error.strerror, error.filename)
        cause, advice = why_not_downloaded(error, self._options["endpoint"])
        return NotFetched(f"{self._name} cannot be downloaded, since {cause}", advice)


def why_not_downloaded(error: BaseException, endpoint: str) -> tuple[str, str]:
    """Give the cause of one of the library's errors, as a clause, and the next step."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)

    def has(*kinds: type[BaseException]) -> bool:
        return any(isinstance(each, kinds) for each in chain)

    hub, status = origin_of(endpoint), next(filter(None, map(_status_of, chain)), 0)
    if has(errors.HFValidationError):
        return "that is neither a folder nor a model's name", "Give a folder's full path, or a name like maker/model."
    if has(errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set", "Unset it, and try again."
    if has(errors.RepositoryNotFoundError) or status in (401, 403, 404):
        return f"{hub} has no such model, or does not hand it out", "Check its name, and LOOM_HUGGINGFACE_URL."
    if status:
        return f"{hub} answers {status}", "Try again later."
    if has(ssl.SSLCertVerificationError):
        return f"the certificate of {hub} is not trusted", "Behind a proxy, name its certificate in SSL_CERT_FILE."
    if has(errors.FileMetadataError):
        return f"{hub} does not answer as Hugging Face does", "Check LOOM_HUGGINGFACE_URL, and any proxy."
    if has(httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
        return f"{hub} cannot be reached", CHECK_THE_NETWORK
    if has(httpx2.TransportError) or type(error) is OSError:  # the latter, for a file of the wrong length
        return f"the connection to {hub} broke off", CHECK_THE_NETWORK
    return f"of an unexpected {type(error).__name__}", "Check the network, and LOOM_HUGGINGFACE_URL."


def _status_of(error: BaseException) -> int:
    return error.response.status_code if isinstance(error, errors.HfHubHTTPError | httpx2.HTTPStatusError) else 0


def _matches(file: Path, tag: str) -> bool:
    """Compare a file with its tag: SHA-256, or git's SHA-1. A mirror may give plain SHA-1, or no hash at all."""

    def digest(algorithm: str, start: bytes = b"") -> str:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: hashlib.new(algorithm, start)).hexdigest()

    if len(tag) == 40:
        return digest("sha1", b"blob %d\0" % file.stat().st_size) == tag or digest("sha1") == tag
    return len(tag) != 64 or digest("sha256") == tag
