"""These types describe result.json. docs/runs.md explains its keys to users."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast

from xmtc.methods.facts import TrainingRecord
from xmtc.metrics.definition import Definition

if TYPE_CHECKING:  # Tuning imports torch, which would cost the launcher seconds.
    from xmtc.training.tuning import Tuning

FORMAT_VERSION = 1

Status = Literal["finished", "failed", "skipped"]


class DataFacts(TypedDict):
    """`DataFacts` describe the data of a run.

    Attributes:
        train: The number of training documents.
        val: The number of validation documents.
        test: The number of test documents.
        features: The number of features.
        labels: The number of labels.
        train_labels: The number of labels that occur in training or validation.
        train_pairs: The number of (document, label) pairs in training, after any were hidden.
        untagged: The number of records that were left out because they have no label.
        statistics: The figures that `xmtc data stats` shows, by their symbols.
        source: The corpus's hash of its files, which all their splits share.
        fingerprint: The corpus's hash of its files and of this split.
        test_fingerprint: A hash that runs share if they have the same test documents.
        has_published_counts: True if the dataset has published counts, and the data matches them.
        form: The name of the form that was read, for a dataset that has several.
        variant: How the data differs from what the papers used, if it does.
        formats: The format in which each file was read.
        layout: A description of the columns that were read, if the data was a table.
        files: The files' paths, by their role. Several are joined by commas.
    """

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
        outside_code: The hash of a model or of metrics from outside xmtc, and of all they import.
        late_imports: The hash of each further file that such code turned out to import, by path.
    """

    code: str
    model_code: str
    outside_code: str
    late_imports: dict[str, str]


class BaselineScores(TypedDict):
    """`BaselineScores` are those of the plain model that a job compares its own with.

    Attributes:
        model: The name of its config.
        metrics: Its scores on the test set, or without one on the validation set.
    """

    model: str
    metrics: dict[str, float]


class Checkout(TypedDict):
    """A `Checkout` gives the commit of a git checkout, and whether its tracked files differ."""

    commit: str
    dirty: bool


class Provenance(TypedDict, total=False):
    """`Provenance` says how a job was started, and from what.

    Attributes:
        command: The command line, as a shell takes it.
        overrides: The overrides of this job alone, which in a sweep are a part of the command's.
        working_folder: The folder that relative paths started from.
        git: The checkouts, by their role. That is "working_folder", or "xmtc" for xmtc's own.
        inputs: The hash of each input besides the dataset, by the key that names it.
    """

    command: str
    overrides: list[str]
    working_folder: str
    git: dict[str, Checkout]
    inputs: dict[str, str]


class Findings(CodeFacts, Provenance, total=False):
    """`Findings` are the facts that a job collects as it runs. A failed job has only some."""

    sweep: str | None
    versions: dict[str, str]
    hardware: dict[str, Any]
    data: DataFacts
    tuning: "Tuning"
    training: TrainingRecord
    threshold: float | None
    truncation: dict[str, Any]
    encoder: dict[str, Any]
    model_bytes: int
    checksum: str
    peak_memory_bytes: int | None
    estimated_memory_bytes: int
    external: str  # Another tool's predictions were read from the file of this name.
    world_size: int
    metrics: dict[str, float]
    val_metrics: dict[str, float]
    history: list[dict[str, float]]
    custom_metrics: dict[str, Definition]
    baseline: BaselineScores | None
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


def definition_of(metric: str, result: RunResult) -> Definition | None:
    """Return the definition behind a score's name, such as "Mine@5", or None if it is built in."""
    return result.get("custom_metrics", {}).get(metric.partition("@")[0])


def completed(values: Mapping[str, Any]) -> RunResult:
    """Return a result with defaults for the keys that a failed or an older run may lack."""
    defaults = Findings(
        world_size=1,
        metrics={},
        val_metrics={},
        baseline=None,
        seconds={},
        outside_knowledge=None,
        warnings=[],
    )
    return cast(RunResult, {**values, **{k: v for k, v in defaults.items() if k not in values}})
