"""These checks refuse the arguments of Lightning's Trainer on which it would fail obscurely.

Lightning checks many values itself, and says what is wrong with them. But it takes others on trust,
and then fails on a comparison or an assertion, perhaps hours into the training. Only such values
are refused here, so the checks are lenient. To Lightning, 1e4 is a number of steps, and so is true.
"""

import re
from collections.abc import Callable, Hashable, Mapping
from datetime import timedelta
from numbers import Real
from typing import Any

from xmtc.errors import require

_UNITS = {"weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds"}
_TIME = 'a time such as "00:12:00:00" (DD:HH:MM:SS)'


def _of(kind: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kind)


def _is_nonzero(value: Any) -> bool:
    return isinstance(value, Real) and abs(float(value)) > 0


def _is_time(value: Any) -> bool:
    if isinstance(value, dict):  # It holds the keywords of a `timedelta`.
        return all(unit in _UNITS and isinstance(count, Real) for unit, count in value.items())
    return isinstance(value, timedelta) or bool(re.fullmatch(r"\d+(:\d\d){3}", str(value).strip()))


_LIMIT = "a number of batches, a share of them, or null", _of(Real | None)
_COUNT = "a whole number or null", _of(Real | None)

# Each argument has a description of its valid values, and a test of them.
_VALID: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "accelerator": ("a name such as cpu or cuda", _of(Hashable)),
    "accumulate_grad_batches": ("a whole number of at least 1", _is_nonzero),
    "benchmark": ("true, false or null", _of(bool | None)),
    "check_val_every_n_epoch": ("a whole number of at least 1, or null", lambda value: value != 0),
    "detect_anomaly": ("true or false", _of(bool)),
    "fast_dev_run": (
        "true, false or a number of batches",
        lambda value: not value or str(value).isdecimal() or isinstance(value, Real),
    ),
    "gradient_clip_algorithm": ("norm, value or null", _of(str | None)),
    "limit_predict_batches": _LIMIT,
    "limit_test_batches": _LIMIT,
    "limit_train_batches": _LIMIT,
    "limit_val_batches": _LIMIT,
    "log_every_n_steps": _COUNT,
    "max_epochs": ("an integer or null", _of(int | None)),
    "max_steps": ("a whole number, or -1 for no limit", _of(Real)),
    "max_time": (f"{_TIME}, or null", lambda value: value is None or _is_time(value)),
    "min_epochs": _COUNT,
    "min_steps": _COUNT,
    "model_registry": ("a name or null", lambda value: not value or isinstance(value, str)),
    "num_sanity_val_steps": _COUNT,
    # Lightning would replace the sampler, which here is what makes the batches.
    "overfit_batches": ("0 (use trainer.limit_train_batches instead)", lambda value: value == 0),
    "profiler": (
        "simple, advanced, pytorch or null",
        lambda value: not value or isinstance(value, str) or hasattr(value, "profile"),
    ),
    "val_check_interval": (
        f"a number of batches or a share of an epoch above 0, {_TIME}, or null",
        # Lightning checks a string itself, and here it does not insist on two digits.
        lambda value: isinstance(value, str | None) or _is_time(value) or _is_nonzero(value),
    ),
}


def check_arguments(arguments: Mapping[str, Any]) -> None:
    """Raise a `SettingError` for the first of the Trainer's arguments that cannot work."""
    for name, value in arguments.items():
        if name in _VALID:
            description, is_valid = _VALID[name]
            require(is_valid(value), f"trainer.{name} must be {description}, got {value!r}")
