"""This module downloads the files of datasets and word vectors on first use.

It decides which address to try and when. `transfer` makes the requests.
"""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from xmtc.errors import InputError, require, require_count
from xmtc.files import locked, remove

if TYPE_CHECKING:
    from xmtc.data.transfer import Transfer

logger = logging.getLogger(__name__)

# One URL, or a list in which each entry is a URL or a mapping of `url` and `sha256`.
Addresses = str | Sequence[str | Mapping[str, str]]

# The first wait, which doubles with each failure. It is shorter for a host that has never
# answered, since the likeliest cause is that this machine has no network.
_WAIT_SECONDS = 2
_UNANSWERED_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60


class DownloadError(InputError):
    """This error says that none of a file's addresses delivered it."""


@dataclass(frozen=True)
class Download:
    """A `Download` describes one file that can be downloaded.

    Attributes:
        file: The name to save the file under.
        url: The address to download it from, or several in the order of preference.
        sha256: The SHA-256 checksum in hexadecimal, for each address that has none of its own.
    """

    file: str
    url: Addresses
    sha256: str | None = None

    def __post_init__(self) -> None:
        entries = _as_list(self.url)
        require(
            entries and all(map(_is_address, entries)),
            f"the url of {self.file} must be an address, or a list whose entries are addresses or "
            f"have the keys url and sha256; got {self.url!r}",
        )

    @property
    def checksums(self) -> dict[str, str | None]:
        """Return each address, with the checksum of what it serves if that is known."""
        entries = ({"url": e} if isinstance(e, str) else e for e in _as_list(self.url))
        return {entry["url"]: entry.get("sha256", self.sha256) for entry in entries}


@dataclass(frozen=True)
class Downloader:
    """A `Downloader` fetches files, resumes and retries failed transfers, and checks what arrives.

    Args:
        mirror: The base URL of a server that replaces every host, or a list of them. Each must
            serve a file as `<mirror>/<folder name>/<file>`.
        retries: How often an address is tried again. A try that gets further than any before it
            starts the count anew.
        verify: Whether a download must match its checksum, if one is known.
    """

    mirror: str | Sequence[str] | None = None
    retries: int = 5
    verify: bool = True

    def __post_init__(self) -> None:
        require(
            all(isinstance(mirror, str) for mirror in _as_list(self.mirror)),
            f"download.mirror must be an address or a list of them; got {self.mirror!r}",
        )
        require_count("download.retries", self.retries, at_least=0)

    def fetch(self, download: Download, folder: Path) -> Path:
        """Return the path of the file in `folder`, and download it first if it is missing.

        The file appears whole or not at all. Until then its bytes are in the folder
        `<file>.partial`, from which a later call resumes. Parallel jobs wait for the one that
        downloads it.

        Raises:
            DownloadError: No address delivered the expected file.
            InputError: The file cannot be written.
        """
        path = folder / download.file
        if not path.exists():
            with download_lock(path, download.file):
                if not path.exists():
                    self._download(download, folder)
        return path

    def _download(self, download: Download, folder: Path) -> None:
        from xmtc.data.transfer import Transfer  # It is slow to import, and most jobs need none.

        partial = folder / f"{download.file}.partial"
        partial.mkdir(exist_ok=True)
        transfers = [
            Transfer(download.file, url, checksums if self.verify else [], partial)
            for url, checksums in self._addresses(download, folder).items()
        ]
        if finished := self._finish_one(transfers):
            finished.path.replace(folder / download.file)
            remove(partial)
            return
        with suppress(OSError):
            partial.rmdir()  # It stays unless it is empty.
        causes = " or from ".join(f"{each.url} ({each.failure})" for each in transfers)
        can_resume = any(each.can_resume for each in transfers)
        remedy = "Run the command again to resume, put" if can_resume else "Put"
        raise DownloadError(
            f"cannot download {download.file} from {causes}. "
            f"{remedy} the file in {folder}, or set download.mirror"
        )

    def _addresses(self, download: Download, folder: Path) -> dict[str, list[str]]:
        """Return the addresses to try, each with the checksums that it may serve."""
        known = {url: [digest] if digest else [] for url, digest in download.checksums.items()}
        if not self.mirror:
            return known
        path = f"{quote(folder.name)}/{quote(download.file)}"
        of_any_copy = [digest for digests in known.values() for digest in digests]
        return {f"{mirror.rstrip('/')}/{path}": of_any_copy for mirror in _as_list(self.mirror)}

    def _finish_one(self, transfers: Sequence["Transfer"]) -> "Transfer | None":
        """Return the first transfer that finishes, or None once all have been given up.

        While one address is waited for, the others get their turn.
        """
        due = dict.fromkeys(transfers, 0.0)
        while due:
            transfer = min(due, key=due.__getitem__)
            if (wait := due.pop(transfer) - time.monotonic()) > 0:
                logger.info(f"Trying again in {max(wait, 1):.0f} s")
                time.sleep(wait)
            if transfer.attempt():
                return transfer
            if transfer.is_hopeless or transfer.n_failures > self.retries:
                transfer.give_up()
            elif transfer.has_advanced:
                due[transfer] = -1  # It goes on at once, ahead of those that have not been tried.
            else:
                due[transfer] = time.monotonic() + _wait(transfer)
        return None


@contextmanager
def download_lock(path: Path, what: str) -> Iterator[None]:
    """Lock `path` while `what` is downloaded beside it, and explain any failure to write there."""
    try:
        with locked(path):
            yield
    except OSError as error:
        if error.errno is None:  # requests raises such an error for a missing certificate file.
            raise InputError(f"cannot download {what}: {error}") from error
        raise InputError(
            f"cannot download {what} to {path.parent} ({error.strerror}). "
            "Make room in that folder and let xmtc write to it, or set data_dir"
        ) from error


def _wait(transfer: "Transfer") -> float:
    """Return the seconds to wait before a transfer that has failed is tried again."""
    first = _WAIT_SECONDS if transfer.was_answered else _UNANSWERED_WAIT_SECONDS
    backoff = first * 2 ** min(transfer.n_failures - 1, 10)
    return max(min(backoff, _LONGEST_WAIT_SECONDS), transfer.failure.retry_after)


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return list(value)
    return [value] if value else []


def _is_address(entry: Any) -> bool:
    if isinstance(entry, Mapping) and entry.keys() <= {"url", "sha256"}:
        entry = entry.get("url")
    return isinstance(entry, str)
