"""This module downloads the files of datasets and word vectors on first use."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from xmtc.data.formats.archives import is_html
from xmtc.errors import InputError
from xmtc.files import make_once, sha256
from xmtc.support.progress import shows_progress

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 4
_READ_SECONDS = 60


@dataclass(frozen=True)
class Download:
    """A `Download` describes one file that can be downloaded.

    Attributes:
        file: The name to save the file under.
        url: The address to download it from.
        sha256: Its expected SHA-256 checksum in hexadecimal, if that is known.
    """

    file: str
    url: str
    sha256: str | None = None


@dataclass(frozen=True)
class Downloader:
    """A `Downloader` fetches files, retries failed transfers, and checks what arrives.

    Args:
        mirror: The base URL of a server that replaces every host. It must serve each file as
            `<mirror>/<folder name>/<file>`.
        retries: The number of times to try again after a broken transfer or a server error.
        verify: Whether a download must match its checksum, if one is known.
    """

    mirror: str | None = None
    retries: int = 3
    verify: bool = True

    def fetch(self, download: Download, folder: Path) -> Path:
        """Return the path of the file in `folder`, and download it first if it is missing.

        The file appears whole or not at all. Parallel jobs wait for the one that downloads it.

        Raises:
            InputError: The download failed, or what arrived is not the expected file.
        """
        url = download.url
        if self.mirror:
            url = f"{self.mirror.rstrip('/')}/{quote(folder.name)}/{quote(download.file)}"

        def write(draft: Path) -> None:
            logger.info("Downloading %s from %s", download.file, url)
            self._transfer(url, draft)
            self._check(draft, download)

        try:
            return make_once(folder / download.file, write)
        except (OSError, InputError) as error:
            raise InputError(
                f"cannot download {download.file} from {url} ({_cause(error)}). "
                f"Put the file in {folder}, or set download.mirror"
            ) from error

    def _transfer(self, url: str, draft: Path) -> None:
        import pooch  # These two are slow to import, and most jobs download nothing.
        import requests

        get = pooch.HTTPDownloader(
            progressbar=shows_progress(),
            chunk_size=1 << 16,
            timeout=(_CONNECT_SECONDS, _READ_SECONDS),
            # Without this header, a .gz file may arrive already decompressed.
            headers={"Accept-Encoding": "identity"},
        )
        for attempt in range(self.retries + 1):
            try:
                get(url, str(draft), None)
                return
            except requests.RequestException as error:
                status = error.response.status_code if error.response is not None else None
                is_final = status is not None and status < 500 and status != 429
                if attempt == self.retries or is_final or _is_unreachable(error):
                    raise
                time.sleep(0.5 * 2**attempt)

    def _check(self, draft: Path, download: Download) -> None:
        with draft.open("rb") as file:
            start = file.read(1024)
        if not start:
            raise InputError("the server sent an empty file")
        if is_html(start):
            raise InputError(
                "the server sent an HTML page, not the file; open the address in a browser"
            )
        if self.verify and download.sha256 and (found := sha256(draft)) != download.sha256.lower():
            raise InputError(
                f"its SHA-256 checksum is {found}, not {download.sha256}; "
                "set download.verify=false to accept it anyway"
            )


def _is_unreachable(error: BaseException) -> bool:
    """Return whether no connection was made at all, so that retrying would only delay the error."""
    # requests then wraps urllib3's MaxRetryError, which has a `reason`.
    return hasattr(error.args[0], "reason") if error.args else False


def _cause(error: BaseException) -> str:
    return "no connection to the host" if _is_unreachable(error) else str(error)
