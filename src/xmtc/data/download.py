"""Fetches a file on first use."""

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
    file: str
    url: str
    sha256: str | None = None


@dataclass(frozen=True)
class Downloader:
    """
    Args:
        mirror: An address that serves `<mirror>/<folder name>/<file>` in place of every host.
        retries: How often a broken transfer or a server error is tried again.
        verify: Whether a download must match its checksum, where one is known.
    """

    mirror: str | None = None
    retries: int = 3
    verify: bool = True

    def fetch(self, download: Download, folder: Path) -> Path:
        """The file in `folder`, which appears whole or not at all."""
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
        import pooch  # slow to load, and seldom needed
        import requests

        get = pooch.HTTPDownloader(
            progressbar=shows_progress(),
            chunk_size=1 << 16,
            timeout=(_CONNECT_SECONDS, _READ_SECONDS),
            headers={"Accept-Encoding": "identity"},  # else a .gz file may arrive unpacked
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
            raise InputError("the server sent an HTML page in its place; open it in a browser")
        if self.verify and download.sha256 and (found := sha256(draft)) != download.sha256.lower():
            raise InputError(
                f"its SHA-256 checksum is {found}, not {download.sha256}; "
                "download.verify=false accepts it"
            )


def _is_unreachable(error: BaseException) -> bool:
    """No connection came about, so waiting would only delay the message."""
    return hasattr(error.args[0], "reason") if error.args else False  # urllib3's MaxRetryError


def _cause(error: BaseException) -> str:
    return "no connection to the host" if _is_unreachable(error) else str(error)
