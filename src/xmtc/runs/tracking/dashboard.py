"""This module builds a saved view of a W&B project, with panels for what jobs log."""

from collections.abc import Sequence
from typing import Any

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as views

from xmtc.runs.tracking.account import using_api

_OVER_SEEDS: Any = {"groupby_aggfunc": "mean", "groupby_rangefunc": "stddev"}


def build(
    entity: str,
    project: str,
    name: str = "xmtc",
    k: int = 5,
    metrics: Sequence[str] = (),
    settings: Sequence[str] = (),
) -> views.Workspace:
    """Lay out the view, which has the comparisons of the report.

    Args:
        entity: The user or team that owns the project.
        project: The project's name.
        name: The view's name.
        k: The runs' largest cut-off.
        metrics: The scores to compare. The curves show the first.
        settings: The config keys to plot that score against, such as "model.lr".
    """
    scores = list(metrics) or ["P@1", f"P@{k}", f"nDCG@{k}", f"PSP@{k}"]
    summary, first = panels.SummaryMetric, scores[0]

    def bars(title: str, key: str) -> panels.BarPlot:
        return panels.BarPlot(title=title, metrics=[summary(key)], **_OVER_SEEDS)

    def curve(x: str, y: str) -> panels.LinePlot:
        return panels.LinePlot(title=f"{y} by {x}", x=x, y=[y], **_OVER_SEEDS)

    def against(title: str, x: Any, log_x: bool = False) -> panels.ScatterPlot:
        y = summary(f"test/{first}")
        return panels.ScatterPlot(title=f"{first} against {title}", x=x, y=y, log_x=log_x)

    def table(name: str) -> panels.WeavePanelSummaryTable:
        return panels.WeavePanelSummaryTable(table_name=name)

    sections: dict[str, list] = {
        "Test scores": [bars(score, f"test/{score}") for score in scores],
        "Curves": [
            against("the share of the training documents", panels.Config("train_fraction")),
            *(against(key, panels.Config(key)) for key in settings),
            curve("elapsed", f"val/{first}"),
        ],
        "Training": [
            *(curve("epoch", key) for key in ("train/loss", "val/P@1", f"val/nDCG@{k}")),
            *(curve(unit, f"val/nDCG@{k}") for unit in ("tree", "learner", "round")),
        ],
        "Tuning": [curve("trial", f"tune/nDCG@{k}"), table("trials")],
        "Cost": [
            against("training time", summary("seconds/train"), log_x=True),
            *(bars(key, key) for key in ("seconds/test", "peak_memory_bytes", "model_bytes")),
        ],
        "Errors": [table("by_frequency"), table("examples")],
    }
    return views.Workspace(
        entity=entity,
        project=project,
        name=name,
        sections=[
            views.Section(name=title, panels=shown, is_open=True)
            for title, shown in sections.items()
        ],
        runset_settings=views.RunsetSettings(
            filters="Summary('status') != 'skipped'",
            groupby=[views.Config(key) for key in ("dataset_name", "data_variant", "method")],
        ),
    )


def publish(
    project: str, name: str, k: int, metrics: Sequence[str], settings: Sequence[str]
) -> str:
    """Save the view and return its address. `project` may leave out the default entity."""
    entity, _, project = project.rpartition("/")
    with using_api("save the dashboard in W&B") as api:
        view = build(entity or str(api.default_entity), project, name, k, metrics, settings)
        return view.save().url
