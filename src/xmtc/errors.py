"""These are the errors that a user can fix. The commands show them without a traceback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import ParamSpec

from xmtc_baselines import checks

_Arguments = ParamSpec("_Arguments")


class XmtcError(ValueError):
    """This is the base class of xmtc's errors. The message names the cause, and any remedy."""


class InputError(XmtcError):
    """This error says that a file is missing, damaged or not in the expected format."""


class SettingError(XmtcError):
    """This error says that a setting is invalid, or contradicts another."""


class Skipped(XmtcError):
    """This error says that a job is impossible, such as a word CNN on data without text.

    The job is recorded as skipped and not as failed, so its sweep still succeeds.
    """


def require(condition: object, message: str) -> None:
    """Raise a `SettingError` with `message` unless `condition` holds."""
    if not condition:
        raise SettingError(message)


def require_switch(key: str, value: object) -> None:
    """Raise a `SettingError` unless the setting's value is true or false."""
    require(isinstance(value, bool), f"{key} must be true or false, got {value!r}")


def how_to_install(extra: str) -> str:
    """Return the end of a message that says how to install one of xmtc's extras."""
    return (
        f"run pip install -e '.[{extra}]' in xmtc's folder, "
        f"or pip install 'xmtc[{extra}]' where it is installed"
    )


def lacking_in_the_light_install(library: str) -> str:
    """Return the message for a library that only the full install has."""
    remedy = "run pip install . in xmtc's folder for all of xmtc"
    return f"this needs {library}, which the light install leaves out; {remedy}"


@contextmanager
def naming_the_full_install() -> Iterator[None]:
    """Turn the lack of a library into a `SettingError`, if this is the light install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if find_spec("torch") or find_spec("hydra"):
            raise
        raise SettingError(lacking_in_the_light_install(str(error.name))) from error


def _raising_setting_errors(check: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
    """Wrap one of the baselines' checks, so that it raises a `SettingError`."""

    def checked(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> None:
        try:
            check(*arguments, **keywords)
        except checks.InvalidSetting as error:
            raise SettingError(str(error)) from None

    return checked


# Each of these takes a setting's name and its value. The CPU baselines use the same checks.
require_count = _raising_setting_errors(checks.integer)
require_share = _raising_setting_errors(checks.share)
require_positive = _raising_setting_errors(checks.positive)
require_non_negative = _raising_setting_errors(checks.non_negative)
require_choice = _raising_setting_errors(checks.one_of)
