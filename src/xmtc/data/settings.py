"""These settings say how files become a corpus. conf/config.yaml explains each of them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

from xmtc.data.formats.labels.splitting import MODES, NAMED, Separator, name_of
from xmtc.data.formats.markup import MARKUPS
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.errors import require, require_choice, require_count, require_share
from xmtc.support.settings import Role, check_values, setting

PARTS = ("train", "val", "test")
Paths = str | Sequence[str] | None

# These reading settings have always been hashed. Any other is hashed only if it is set.
_ALWAYS_HASHED = (
    *("format", "sheet", "id_field", "text_fields", "label_fields", "label_separator"),
    "index_base",
)


@dataclass(frozen=True)
class Files:
    """These settings name a dataset's files. A path may lead into an archive."""

    train: Paths = setting(None, by_content=True)
    val: Paths = setting(None, by_content=True)
    test: Paths = setting(None, by_content=True)
    train_labels: Paths = setting(None, by_content=True)
    val_labels: Paths = setting(None, by_content=True)
    test_labels: Paths = setting(None, by_content=True)
    train_rows: str | None = setting(None, by_content=True)
    test_rows: str | None = setting(None, by_content=True)
    label_xml: str | None = setting(None, by_content=True)
    label_names: str | None = setting(None, by_content=True)
    label_set: str | None = setting(None, by_content=True)
    label_texts: str | None = setting(None, by_content=True)
    filter: str | None = setting(None, by_content=True)


FILE_KEYS = tuple(each.name for each in fields(Files))


def named_files(values: Mapping[str, Any]) -> dict[str, str | list[str]]:
    """Return the path or the paths of each file that a dataset's settings name, by its role."""
    return {
        key: list(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for key in FILE_KEYS
        if (value := values.get(key)) is not None
    }


def _require_separator(key: str, value: Any) -> None:
    """Accept any sign, but no word other than a separator's name, since that may be a typo."""
    signs = _names(value)
    require(signs and all(signs), f"{key} must be a sign or a name such as comma, got {value!r}")
    for sign in signs:
        is_list = len(sign) > 4 and sign[0] + sign[-1] == "[]" and "," in sign
        require(not is_list, f"{key} has a list in quotes, {sign!r}; give it as a list")
        if sign.isascii() and sign.isidentifier() and sign.strip("_"):
            require_choice(key, sign, [*NAMED, *(MODES if len(signs) == 1 else ())])


def _require_switch(key: str, value: Any) -> None:
    require(isinstance(value, bool), f"{key} must be true, false or null, got {value!r}")


def _require_condition(key: str, value: Any) -> None:
    is_valid = isinstance(value, str) and "=" in value[1:]
    require(is_valid, f"{key} must be FIELD=VALUE, such as answer=accept, got {value!r}")


@dataclass(frozen=True)
class Reading:
    """These settings say how a dataset's files are read."""

    format: str = "auto"
    sheet: str | None = None
    id_field: str | None = None
    text_fields: Sequence[str] | str = ()
    label_fields: Sequence[str] | str = ()
    label_separator: Separator = setting("auto", check=_require_separator)
    index_base: int | None = setting(None, check=partial(require_choice, choices=(0, 1)))
    encoding: str | None = None
    columns: Sequence[str] | str = ()
    quotes: bool | None = setting(None, check=_require_switch)
    where: str | None = setting(None, check=_require_condition)
    markup: str = setting("auto", check=partial(require_choice, choices=MARKUPS))
    weighted_labels: bool | None = setting(None, check=_require_switch)
    merge_rows: bool | None = setting(None, check=_require_switch)
    tidy_labels: bool | None = setting(None, check=_require_switch)
    label_language: str | None = None

    def __post_init__(self) -> None:
        check_values(self, "dataset.")

    @property
    def options(self) -> ReadOptions:
        """Return the settings in the form that the readers take."""
        id_field, sheet = (next(iter(_names(name)), None) for name in (self.id_field, self.sheet))
        texts, labels = _names(self.text_fields), _names(self.label_fields)
        separator = _separator(self.label_separator)
        field, _, value = (self.where or "").partition("=")
        return ReadOptions(
            Layout(id_field, texts, labels, separator, weighted_labels=self.weighted_labels),
            sheet,
            columns=_names(self.columns),
            quotes=self.quotes,
            where=(field.strip(), value.strip()) if field else None,
            markup=self.markup,
        )

    @property
    def identity(self) -> dict[str, Any]:
        """Return the settings to hash, so that a new setting leaves older runs' hashes valid."""
        values = asdict(self) | {"columns": _names(self.columns) or ()}
        values["tidy_labels"] = self.tidy_labels or None  # With false, it only stays silent.
        defaults = asdict(Reading())
        return {k: v for k, v in values.items() if k in _ALWAYS_HASHED or v != defaults[k]}


@dataclass(frozen=True)
class Splitting:
    """These settings say which of a dataset's documents are held out."""

    split: int = setting(1, Role.REPEAT, require_count)
    test_last: int | None = setting(None, check=require_count)
    test_fraction: float = setting(0.2, check=require_share)
    skip_untagged: bool = False
    split_by: str = setting("random", check=partial(require_choice, choices=("random", "record")))
    folds: int | None = setting(None, check=partial(require_count, at_least=2))
    fold: int = setting(1, Role.REPEAT, require_count)

    def __post_init__(self) -> None:
        check_values(self, "dataset.")
        wanted = f"dataset.folds={self.fold} or more"
        require(self.fold <= (self.folds or 1), f"dataset.fold={self.fold} needs {wanted}")

    @property
    def identity(self) -> dict[str, Any]:
        """Return the settings that all the splits and folds of a dataset share, to be hashed.

        Those that older runs lack are left out while they have their defaults.
        """
        values = asdict(self) | {"split": None}
        del values["fold"]
        unset = [("split_by", "random"), ("folds", None)]
        return {key: value for key, value in values.items() if (key, value) not in unset}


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


def _require_fraction(key: str, value: Any) -> None:
    is_valid = isinstance(value, int | float) and 0 < value <= 1
    require(is_valid, f"{key} must be above 0 and at most 1, got {value!r}")


@dataclass(frozen=True, kw_only=True)
class CorpusSettings:
    """These settings say how a parsed dataset is prepared for training."""

    val_fraction: float = setting(0.25, Role.METHOD, require_share)
    label_fraction: float = setting(1, Role.DATA, _require_fraction)
    train_fraction: float = setting(1, Role.DATA, _require_fraction)
    vocabulary: VocabularyLimits = setting(VocabularyLimits(), Role.METHOD, strict=True)

    def __post_init__(self) -> None:
        check_values(self)


def _names(value: Any) -> list[str]:
    """Return a setting as a list of strings. It may be one name or a list, and hold numbers."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(name) for name in values if name is not None]


def _separator(value: Any) -> Separator:
    """Return the setting with its name in place of each sign that has one, such as ";"."""
    escapes = {"\\t": "\t", "\\n": "\n"}  # as a shell leaves them
    names = [name_of(escapes.get(sign, sign)) for sign in _names(value)]
    return names[0] if len(names) == 1 else tuple(names)
