"""These types describe result.json. docs/runs.md explains its keys to users."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast

from xmtc.methods.facts import TrainingRecord

if TYPE_CHECKING:  # Tuning imports torch, which would cost the launcher seconds.
    from xmtc.training.tuning import Tuning

FORMAT_VERSION = 1

Status = Literal["finished", "failed", "skipped"]


class DataFacts(TypedDict):
    """`DataFacts` describe the data of a run. The first six are counts."""

    train: int
    val: int
    test: int
    features: int
    labels: int
    train_labels: int
    train_pairs: int
    untagged: int
    statistics: dict[str, float | None]
    source: str
    fingerprint: str
    test_fingerprint: str
    has_published_counts: bool
    form: str | None
    variant: str | None
    formats: dict[str, str]
    layout: str | None
    files: dict[str, str]


class CodeFacts(TypedDict, total=False):
    """`CodeFacts` are hashes of the code that computed a run.

    Attributes:
        code: The hash of xmtc's code that every job runs.
        model_code: The hash of xmtc's code that only this model runs.
        outside_code: The hash of a model from outside xmtc, and of all that it imports.
        late_imports: The hash of each further file that such a model turned out to import, by path.
    """

    code: str
    model_code: str
    outside_code: str
    late_imports: dict[str, str]


class Findings(CodeFacts, total=False):
    """`Findings` are what a job finds out on its way. One that fails has only some of them."""

    sweep: str | None
    versions: dict[str, str]
    hardware: dict[str, Any]
    data: DataFacts
    tuning: "Tuning"
    training: TrainingRecord
    threshold: float | None
    truncation: dict[str, Any]
    model_bytes: int
    peak_memory_bytes: int | None
    external: str  # Another tool's predictions were read from the file of this name.
    world_size: int
    metrics: dict[str, float]
    val_metrics: dict[str, float]
    seconds: dict[str, float]
    outside_knowledge: str | None
    warnings: list[str]


class RunResult(Findings):
    """A `RunResult` is the content of result.json. It always has the keys that `completed` adds."""

    format_version: int
    status: Status
    reason: str | None
    model: str
    dataset: str
    ablation: str
    time: str
    config: dict[str, Any]


def completed(values: Mapping[str, Any]) -> RunResult:
    """Fill in what a result lacks, because its job did not get so far or its version was older."""
    defaults = Findings(
        world_size=1, metrics={}, val_metrics={}, seconds={}, outside_knowledge=None, warnings=[]
    )
    return cast(RunResult, {**values, **{k: v for k, v in defaults.items() if k not in values}})
