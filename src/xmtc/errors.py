"""These are the errors that a user can mend. The commands show them without a traceback."""

from collections.abc import Callable
from typing import ParamSpec

from xmtc_baselines import checks

_Arguments = ParamSpec("_Arguments")


class XmtcError(ValueError):
    """The base of xmtc's errors. Its message names the cause and, if there is one, the remedy."""


class InputError(XmtcError):
    """A file is missing, damaged or not what it should be."""


class SettingError(XmtcError):
    """A setting is out of range, or contradicts another."""


class Skipped(XmtcError):
    """The job is impossible as asked, such as a word CNN without words. A sweep goes on."""


def require(condition: object, message: str) -> None:
    """Raise a `SettingError` with `message` unless `condition` holds."""
    if not condition:
        raise SettingError(message)


def _raising_setting_errors(check: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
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
