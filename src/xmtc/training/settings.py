"""These settings say how a model is trained. conf/config.yaml explains each of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from xmtc.data.features.word_vectors import Embeddings
from xmtc.encoders.files import Pretrained
from xmtc.errors import (
    require_count,
    require_non_negative,
    require_positive,
    require_switch,
)
from xmtc.metrics import naming
from xmtc.metrics.guarded import Guarded
from xmtc.support import machine
from xmtc.support.settings import Role, as_config, check_values, setting
from xmtc.training.trainer_checks import check_arguments

require_natural = partial(require_count, at_least=0)


@dataclass(frozen=True)
class TuneSettings:
    """These settings say how many trials tuning runs, if any, and with which seed."""

    trials: int = setting(0, check=require_natural)
    seed: int | None = setting(None, check=require_natural, needs="tune")
    required: bool = setting(True, Role.PLACE, require_switch)

    def __post_init__(self) -> None:
        check_values(self, "tune.")


@dataclass(frozen=True)
class MetricSettings:
    """These settings give the metrics' cut-offs, and the validation metric that picks the best."""

    k: Sequence[int] = setting((1, 3, 5), Role.RECORD)
    monitor: str | None = None
    custom: Mapping[str, Any] = setting(
        {}, Role.RECORD, naming.require_names, needs="custom_metrics"
    )

    def __post_init__(self) -> None:
        check_values(self, "metrics.")

    @cached_property
    def built(self) -> list[Guarded]:
        """Import and build the custom metrics. That happens once, so they keep their faults."""
        return naming.build(self.custom)


@dataclass(frozen=True)
class NgramSettings:
    """These settings say which terms `features=ngrams` counts, besides the words of a text."""

    titles: bool = setting(True, check=require_switch)
    characters: bool = setting(True, check=require_switch)
    pairs: bool = setting(True, check=require_switch)

    def __post_init__(self) -> None:
        check_values(self, "ngrams.")


@dataclass(frozen=True)
class TrainerSettings:
    """These are arguments of Lightning's Trainer. `others` holds those that are not listed here."""

    max_epochs: int | None = 50
    max_steps: int = -1
    max_time: Any = None
    accelerator: str = "auto"
    devices: int | str | list[int] = 1
    num_nodes: int = setting(1, check=require_count)
    precision: str | int = "32-true"
    gradient_clip_val: float | None = None
    accumulate_grad_batches: int = 1
    limit_train_batches: int | float | None = None
    limit_val_batches: int | float | None = None
    val_check_interval: int | float | None = None
    deterministic: bool | str | None = None
    enable_progress_bar: bool = setting(True, Role.PLACE)
    others: Mapping[str, Any] = setting({})

    def __post_init__(self) -> None:
        check_values(self, "trainer.")
        check_arguments(as_config(self))


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """These are all the settings that `train` takes, from a job or from `xmtc.fit`."""

    seed: int = setting(0, Role.REPEAT, require_natural)
    threads: int | None = setting(None, Role.PLACE, require_count)
    memory_gb: float | None = setting(None, Role.PLACE, require_positive)
    checkpoint_minutes: float = setting(5, Role.PLACE, require_non_negative)
    refit: bool = setting(False, Role.METHOD, require_switch)
    calibrate: bool = setting(False, Role.METHOD, require_switch)
    excerpts: int = setting(100, Role.RECORD, require_natural)
    tune: TuneSettings = setting(TuneSettings(), Role.METHOD)
    metrics: MetricSettings = setting(MetricSettings(), Role.METHOD)
    trainer: TrainerSettings = setting(TrainerSettings(), Role.METHOD, needs="trainer")
    embeddings: Embeddings = setting(
        Embeddings(), Role.METHOD, needs="embeddings", by_content=True, strict=True
    )
    ngrams: NgramSettings = setting(NgramSettings(), Role.METHOD, needs="ngrams", strict=True)
    encoder: Pretrained = setting(
        Pretrained(), Role.METHOD, needs="encoder", by_content=True, strict=True
    )

    def __post_init__(self) -> None:
        check_values(self)

    @property
    def memory(self) -> int | None:
        """Return the bytes of main memory that a job may use, where that is known."""
        return int(self.memory_gb * 2**30) if self.memory_gb else machine.usable_memory()
