"""These are the ensemble's settings. conf/model/ensemble.yaml explains them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from xmtc.errors import require, require_count, require_positive, require_switch
from xmtc.support.settings import check_values, setting
from xmtc_baselines.embedding.vector_index import EXACT_LIMIT


def _require_members(key: str, value: Any) -> None:
    has_one = isinstance(value, Mapping) and any(value.values())
    require(has_one, f"{key} must name at least one model, as in {{tree: {{model: label_tree}}}}")


def _require_limit(key: str, value: Any) -> None:
    if value is not None:
        require_count(key, value, at_least=0)


@dataclass(frozen=True)
class EnsembleSettings:
    """These are the settings of an `Ensemble`.

    A saved ensemble gets the default of any setting that was added after it was saved. If that
    default would change its predictions, a migration must give it the old behaviour.
    """

    members: Mapping[str, Any] = setting({}, check=_require_members)
    shortlist: int = setting(50, check=require_count)
    label_names: bool = True
    exact_limit: int | None = setting(EXACT_LIMIT, check=_require_limit)
    hidden: int = setting(16, check=partial(require_count, at_least=0))
    penalty: float = setting(3.0, check=require_positive)

    def __post_init__(self) -> None:
        check_values(self, "model.")


@dataclass(frozen=True)
class RerankerSettings(EnsembleSettings):
    """These are the settings of a `Reranker`. conf/model/reranker.yaml explains them."""

    exact_limit: int | None = setting(2 * EXACT_LIMIT, check=_require_limit)
    folds: int = setting(5, check=partial(require_count, at_least=2))
    held_out: int = setting(12_000, check=require_count)
    rounds: int = setting(200, check=partial(require_count, at_least=0))
    nearest: int = setting(40, check=partial(require_count, at_least=0))
    label_names: bool = setting(True, check=require_switch)
    relations: bool = setting(True, check=require_switch)
