"""These settings say how files become a corpus. conf/config.yaml explains each of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from xmtc.data.formats.blocks import Layout, ReadOptions
from xmtc.data.formats.tables.label_cells import CHOICES, SEPARATORS
from xmtc.errors import require, require_choice, require_count, require_share
from xmtc.support.settings import Role, check_values, setting


@dataclass(frozen=True)
class Files:
    """These settings name a dataset's files. A path may lead into an archive."""

    train: str | None = setting(None, by_content=True)
    val: str | None = setting(None, by_content=True)
    test: str | None = setting(None, by_content=True)
    train_labels: str | None = setting(None, by_content=True)
    val_labels: str | None = setting(None, by_content=True)
    test_labels: str | None = setting(None, by_content=True)
    train_rows: str | None = setting(None, by_content=True)
    test_rows: str | None = setting(None, by_content=True)
    label_xml: str | None = setting(None, by_content=True)
    label_names: str | None = setting(None, by_content=True)


FILE_KEYS = tuple(each.name for each in fields(Files))


def _require_separator(key: str, value: Any) -> None:
    require_choice(key, _separator_name(value), CHOICES)


@dataclass(frozen=True)
class Reading:
    """These settings say how a dataset's files are read."""

    format: str = "auto"
    sheet: str | None = None
    id_field: str | None = None
    text_fields: Sequence[str] | str = ()
    label_fields: Sequence[str] | str = ()
    label_separator: str = setting("auto", check=_require_separator)
    index_base: int | None = setting(None, check=partial(require_choice, choices=(0, 1)))
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_values(self, "dataset.")

    @property
    def options(self) -> ReadOptions:
        """Return the settings in the form that the readers take."""
        id_field, sheet = (next(iter(_names(name)), None) for name in (self.id_field, self.sheet))
        texts, labels = _names(self.text_fields), _names(self.label_fields)
        separator = _separator_name(self.label_separator)
        return ReadOptions(Layout(id_field, texts, labels, separator), sheet)


@dataclass(frozen=True)
class Splitting:
    """These settings say which of a dataset's documents form its test set."""

    split: int = setting(1, Role.REPEAT, require_count)
    test_last: int | None = setting(None, check=require_count)
    test_fraction: float = setting(0.2, check=require_share)
    skip_untagged: bool = False

    def __post_init__(self) -> None:
        check_values(self, "dataset.")


@dataclass(frozen=True)
class Propensity:
    """These are the constants A and B of the labels' propensity model (Jain et al., 2016)."""

    a: float = 0.55
    b: float = 1.5


@dataclass(frozen=True)
class VocabularyLimits:
    """These settings say which words of the training text the vocabulary keeps."""

    min_df: int = setting(2, check=require_count)
    max_words: int = setting(500_000, check=require_count)

    def __post_init__(self) -> None:
        check_values(self, "vocabulary.")


def _require_label_fraction(key: str, value: Any) -> None:
    is_valid = isinstance(value, int | float) and 0 < value <= 1
    require(is_valid, f"{key} must be above 0 and at most 1, got {value!r}")


@dataclass(frozen=True, kw_only=True)
class CorpusSettings:
    """These settings say how a parsed dataset is prepared for training."""

    val_fraction: float = setting(0.25, Role.METHOD, require_share)
    label_fraction: float = setting(1, Role.DATA, _require_label_fraction)
    vocabulary: VocabularyLimits = setting(VocabularyLimits(), Role.METHOD, strict=True)

    def __post_init__(self) -> None:
        check_values(self)


def _names(value: Any) -> list[str]:
    """Return a setting as a list of strings. It may be one name or a list, and hold numbers."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(name) for name in values if name is not None]


def _separator_name(value: Any) -> Any:
    """Turn a separator that is given as itself, such as ";", into its name."""
    return {sign: name for name, sign in SEPARATORS.items()}.get(str(value), value)
