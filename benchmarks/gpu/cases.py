"""This module lists the GPU benchmarks, and turns their figures into tables of ratios."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from xmtc.methods.spec import ModelSpec, model_names

FIGURES = "figures: "  # A benchmark's process starts the line of each variant with this.


class Case(NamedTuple):
    """A `Case` is one benchmark, whose variants run one after another on the same data.

    Attributes:
        model: The network's config.
        share: The size of the generated data, as a share of Amazon-670K's.
        reference: The variant that "gpu" is compared with. It is "cpu" for the same network on the
            CPU, or "plain" for XML-CNN in plain PyTorch on the GPU.
    """

    model: str
    share: float
    reference: str

    @property
    def variants(self) -> list[str]:
        return ["gpu", "bf16", "cpu"] if self.reference == "cpu" else ["gpu", "plain"]


def _cases() -> dict[str, Case]:
    specs, cases = {name: ModelSpec.named(name) for name in model_names()}, {}
    for name, spec in specs.items():
        if "trainer" in spec.uses:
            # An encoder reads the whole dataset before it trains, which takes a CPU long.
            cases[name] = Case(name, 0.005 if "encoder" in spec.uses else 0.05, "cpu")
    return cases | {f"plain-{share}": Case("xmlcnn", share, "plain") for share in (0.05, 0.25)}


CASES = _cases()

# Each column is the ratio of two figures, which are named by their variant and their key.
_ESTIMATE = {"Estimate / peak": ("gpu.estimate_bytes", "gpu.peak_bytes")}
_COLUMNS = {
    "cpu": {
        "Training, GPU / CPU": ("gpu.trained_per_second", "cpu.trained_per_second"),
        "Ranking, GPU / CPU": ("gpu.ranked_per_second", "cpu.ranked_per_second"),
        "Training, bf16-mixed / 32-true": ("bf16.trained_per_second", "gpu.trained_per_second"),
        **_ESTIMATE,
    },
    "plain": {
        "Training, xmtc / plain": ("gpu.trained_per_second", "plain.trained_per_second"),
        "Ranking, xmtc / plain": ("gpu.ranked_per_second", "plain.ranked_per_second"),
        "Peak, xmtc / plain": ("gpu.peak_bytes", "plain.peak_bytes"),
        **_ESTIMATE,
    },
}


def tables(benchmarks: Mapping[str, Any]) -> list[str]:
    """Return the lines of a Markdown table for each reference. A missing figure leaves a gap."""
    lines = []
    for reference, columns in _COLUMNS.items():
        lines += ["", _row(["Network", "Labels", *columns]), "|---|" + "--:|" * (1 + len(columns))]
        for name, benchmark in benchmarks.items():
            if CASES[name].reference == reference:
                figures = {
                    f"{variant}.{key}": value
                    for variant, values in benchmark["variants"].items()
                    for key, value in values.items()
                }
                labels = f"{figures['gpu.labels']:,}" if "gpu.labels" in figures else ""
                ratios = (_ratio(*map(figures.get, pair)) for pair in columns.values())
                lines.append(_row([f"`{CASES[name].model}`", labels, *ratios]))
    return lines[1:]


def _ratio(figure: float | None, reference: float | None) -> str:
    return f"{figure / reference:.2f}" if figure and reference else ""


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
