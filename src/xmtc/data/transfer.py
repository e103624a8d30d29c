"""This module fetches a file from one address over HTTP, and resumes where it was cut off.

Bytes are appended only to bytes of the same version of the file. The guard is `If-Range`
(RFC 9110, section 13.1.5), or the checksum if the server does not name the version.
"""

import logging
import re
import time
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple, Self

import requests
import urllib3

from xmtc.data.formats.archives import is_html
from xmtc.data.transfer_failures import CUT_SHORT, Failure, failure_of_error, failure_of_response
from xmtc.files import fingerprint, read_json, remove, sha256, write_json
from xmtc.support.progress import progress_bar

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_READ_SECONDS = 60
_CHUNK_BYTES = 1 << 20
# For this long after an address was given up without any answer, other jobs try it only once.
_UNREACHABLE_SECONDS = 600


class _Version(NamedTuple):
    """A `_Version` is what a server has said about the file that it sends.

    Attributes:
        validator: Its strong ETag, or else its Last-Modified date.
        size: The size of the whole file in bytes.
    """

    validator: str | None = None
    size: int | None = None

    @classmethod
    def of(cls, response: requests.Response) -> Self:
        headers = response.headers
        validator = headers.get("ETag")
        if not validator or validator.startswith("W/"):
            validator = headers.get("Last-Modified")
        size = headers.get("Content-Length", "")
        if response.status_code == HTTPStatus.PARTIAL_CONTENT:
            size = headers.get("Content-Range", "").rpartition("/")[2]
        return cls(validator, int(size) if size.isdecimal() else None)

    def contradicts(self, other: Self) -> bool:
        return any(None not in (a, b) and a != b for a, b in zip(self, other, strict=True))


class Transfer:
    """A `Transfer` is the download of a file from one address, over any number of attempts.

    Args:
        name: The file's name, for messages.
        checksums: The SHA-256 checksums of which the file must have one, unless there are none.
        folder: The folder that keeps the transfer's state between jobs.

    Attributes:
        path: The file of the bytes that have arrived.
        failure: Why the last attempt failed.
        has_advanced: Whether the last attempt got further than any before it.
        n_failures: The number of failed attempts, from the last one that advanced.
        was_answered: Whether a server has answered any attempt.
    """

    def __init__(self, name: str, url: str, checksums: Sequence[str], folder: Path) -> None:
        self.name, self.url = name, url
        self.checksums = list(dict.fromkeys(str(checksum).lower() for checksum in checksums))
        self.path = folder / fingerprint(url)
        self.failure = Failure("it has not been tried")
        self.has_advanced = self.was_answered = False
        self.n_failures = self._furthest = 0
        self._version_file = self.path.with_suffix(".json")
        self._unreachable_mark = self.path.with_suffix(".unreachable")

    def attempt(self) -> bool:
        """Request the missing bytes, and return whether `path` is now whole and checked."""
        logger.info(f"Downloading {self.name} from {self.url}")
        furthest = self._furthest
        try:
            self._complete()
            return True
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            self.failure = failure_of_error(error)
        except Failure as failure:
            self.failure = failure
        logger.info(f"That failed: {self.failure}")
        self.has_advanced = self._furthest > furthest
        self.n_failures = 1 if self.has_advanced else self.n_failures + 1
        return False

    @property
    def can_resume(self) -> bool:
        return self._resume_point()[0] > 0

    @property
    def is_hopeless(self) -> bool:
        """Tell whether the failure is final, or another job has just waited for it in vain."""
        mark = self._unreachable_mark
        is_marked = mark.exists() and time.time() - mark.stat().st_mtime < _UNREACHABLE_SECONDS
        return self.failure.is_final or is_marked

    def give_up(self) -> None:
        """Leave behind only what helps a later job."""
        if not self.can_resume:
            self._discard()
        has_waited = self.n_failures > 1 or self._unreachable_mark.exists()
        if has_waited and not self.was_answered:
            self._unreachable_mark.touch()

    def _complete(self) -> None:
        start, version = self._resume_point()
        headers = {"Range": f"bytes={start}-"} if start else {}
        if start and version.validator:
            headers["If-Range"] = version.validator
        with self._get(headers) as response:
            first, sent = _first_byte(response), _Version.of(response)
            if first == 0:  # The file has changed, or the server ignores ranges, or none was asked.
                start, version = 0, sent
            elif first != start or version.contradicts(sent):
                if not start:
                    raise Failure("the server sent only a part of the file", is_final=True)
                self._discard()
                return self._complete()
            self._store(response, start, version)
        # A body that has neither a length nor chunks ends just as it does when it is cut.
        is_chunked = response.raw.chunked
        size = version.size or sent.size or (None if is_chunked else self._ask_for_size())
        if size and self.path.stat().st_size < size:
            raise Failure(CUT_SHORT)
        return self._verify(is_in_one_piece=not start and bool(size or is_chunked))

    def _ask_for_size(self) -> int | None:
        with self._get({"Range": "bytes=0-0"}) as response:
            return _Version.of(response).size if response.ok else None

    def _resume_point(self) -> tuple[int, _Version]:
        """Return the first byte to ask for, and the version that the bytes before it are of."""
        try:
            version, n_bytes = _Version(*read_json(self._version_file)), self.path.stat().st_size
        except (FileNotFoundError, ValueError, TypeError):
            return 0, _Version()
        if not version.validator and not self.checksums:
            return 0, version
        # A job may be killed when all has arrived. The last byte then confirms the version.
        return min(n_bytes, version.size - 1) if version.size else n_bytes, version

    def _get(self, headers: dict[str, str]) -> requests.Response:
        response = requests.get(
            self.url,
            headers={"Accept-Encoding": "identity", **headers},
            stream=True,
            timeout=(_CONNECT_SECONDS, _READ_SECONDS),
        )
        self.was_answered = True
        remove(self._unreachable_mark)
        status = response.status_code
        if status >= 300 and not (headers and status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
            with response:
                raise failure_of_response(response)
        return response

    def _store(self, response: requests.Response, start: int, version: _Version) -> None:
        """Write the response's body to `path`, in place of whatever follows byte `start`."""
        # The body is not decoded: ranges and checksums refer to a .gz file as it is.
        chunk = response.raw.read(1024, decode_content=False)
        if not start:
            _require_data(chunk, version)  # A login page must not replace the bytes so far.
            self._discard()
            write_json(self._version_file, version)
        options = {"initial": start, "unit": "B", "unit_scale": True}
        with self.path.open("ab") as file, progress_bar(self.name, version.size, **options) as bar:
            file.truncate(position := start)
            while chunk:
                position += file.write(chunk)
                self._furthest = max(self._furthest, position)
                bar.update(len(chunk))
                chunk = response.raw.read1(_CHUNK_BYTES, decode_content=False)

    def _verify(self, is_in_one_piece: bool) -> None:
        """Discard a file with a wrong checksum. That is final if it came in one piece."""
        if self.checksums and (found := sha256(self.path)) not in self.checksums:
            self._discard()
            raise Failure(
                f"its SHA-256 checksum is {found}, not {' or '.join(self.checksums)}; "
                "set download.verify=false to accept it anyway",
                is_final=is_in_one_piece,
            )

    def _discard(self) -> None:
        remove(self.path)
        remove(self._version_file)


def _first_byte(response: requests.Response) -> int | None:
    """Return where in the file the response's body starts, or None if it is no part of it."""
    if response.status_code != HTTPStatus.PARTIAL_CONTENT:
        return 0 if response.ok else None
    match = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
    return int(match[1]) if match else None


def _require_data(start: bytes, version: _Version) -> None:
    if not start:
        raise Failure("the server sent an empty file", is_final=version.size == 0)
    if is_html(start):
        problem = "the server sent an HTML page, not the file; open the address in a browser"
        raise Failure(problem, is_final=True)
