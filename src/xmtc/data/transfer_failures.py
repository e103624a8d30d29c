"""This module says in plain words why a request failed, and whether another is worth making."""

import re
import socket
import ssl
from contextlib import suppress

import requests
import urllib3

CUT_SHORT = "the transfer was cut short"
_LONGEST_RETRY_AFTER_SECONDS = 600


class Failure(Exception):
    """A `Failure` is the cause of one failed attempt to download a file.

    Attributes:
        is_final: Whether another attempt would fail in the same way.
        retry_after: The seconds that the server asked to be left alone for.
    """

    def __init__(self, cause: str, is_final: bool = False, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.is_final, self.retry_after = is_final, retry_after


def failure_of_response(response: requests.Response) -> Failure:
    """Return the failure for a response with an error status."""
    cause = f"the server answered {response.status_code} {response.reason}".strip()
    seconds = 0.0
    with suppress(urllib3.exceptions.InvalidHeader):
        seconds = urllib3.Retry().get_retry_after(response.raw) or 0
    if seconds > _LONGEST_RETRY_AFTER_SECONDS:
        return Failure(f"{cause}, and asks to wait {seconds / 60:.0f} minutes", is_final=True)
    return Failure(cause, _is_final(response.status_code), seconds)


def failure_of_error(error: BaseException) -> Failure:
    """Return the failure for an error of requests or urllib3, which wrap the real cause."""
    root = _root_cause(error)
    if isinstance(root, ssl.SSLCertVerificationError):
        return Failure(
            f"its certificate was refused: {root.verify_message.rstrip('.')}; if a proxy inspects "
            "your connections, set REQUESTS_CA_BUNDLE to the file of that proxy's certificate",
            is_final=True,
        )
    if isinstance(error, requests.exceptions.ProxyError):
        tunnel = re.match(r"Tunnel connection failed: (\d+)", str(root))
        cause = f"the proxy failed: {_describe(root)}; check HTTPS_PROXY and HTTP_PROXY"
        return Failure(cause, is_final=bool(tunnel and _is_final(int(tunnel[1]))))
    if isinstance(error, ValueError | requests.TooManyRedirects):  # The address is of no use.
        return Failure(str(error), is_final=True)
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return Failure(CUT_SHORT)
    return Failure(_describe(root))


def _root_cause(error: BaseException) -> BaseException:
    """Return the error of the socket or of TLS that the two libraries have wrapped."""
    if not isinstance(error, requests.RequestException | urllib3.exceptions.HTTPError):
        return error
    wrapped = (error.__cause__, *error.args, error.__context__)
    return next((_root_cause(each) for each in wrapped if isinstance(each, BaseException)), error)


def _is_final(status: int) -> bool:
    """Tell whether an HTTP status is neither a server's error, a timeout nor a rate limit."""
    return status < 500 and status not in (408, 425, 429)


def _describe(root: BaseException) -> str:
    match root:
        case socket.gaierror():
            return f"DNS did not find the host: {root.strerror}"
        case ConnectionRefusedError():
            return "the connection was refused"
        case TimeoutError():
            return "the connection timed out"
    return getattr(root, "strerror", None) or str(root)
