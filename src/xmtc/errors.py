"""Errors that the user can mend. They are shown as one line, without a traceback."""


class XmtcError(ValueError):
    """Names a cause and, where there is one, the remedy."""


class InputError(XmtcError):
    """A file is missing, damaged or not what it should be."""


class SettingError(XmtcError):
    """A setting is out of range, or contradicts another."""


class Skipped(XmtcError):
    """The job is impossible as asked, such as a word CNN without words. A sweep goes on."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise SettingError(message)


def require_count(name: str, value: object, least: int = 1) -> None:
    is_whole = isinstance(value, int) and not isinstance(value, bool)
    require(
        is_whole and value >= least,  # type: ignore[operator]
        f"{name} must be a whole number of at least {least}, got {value!r}",
    )


def require_share(name: str, value: object) -> None:
    require(
        isinstance(value, int | float) and 0 <= value < 1,
        f"{name} must be at least 0 and below 1, got {value!r}",
    )
