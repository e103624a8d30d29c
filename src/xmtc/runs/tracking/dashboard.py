"""This module builds a saved view of a W&B project, with panels for what jobs log."""

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as views

from xmtc.runs.tracking.account import using_api


def build(entity: str, project: str, name: str = "xmtc", k: int = 5) -> views.Workspace:
    """Lay out the view, for runs whose largest cut-off is `k`."""
    scores = ["P@1", f"P@{k}", f"nDCG@{k}", f"PSP@{k}"]
    summary = panels.SummaryMetric

    def bars(title: str, key: str) -> panels.BarPlot:
        return panels.BarPlot(title=title, metrics=[summary(key)])

    def curve(x: str, y: str) -> panels.LinePlot:
        return panels.LinePlot(title=f"{y} by {x}", x=x, y=[y])

    sections: dict[str, list] = {
        "Test scores": [bars(score, f"test/{score}") for score in scores],
        "Training": [
            *(curve("epoch", key) for key in ("train/loss", "val/P@1", f"val/nDCG@{k}")),
            *(curve(unit, f"val/nDCG@{k}") for unit in ("tree", "learner", "round")),
            curve("trial", f"tune/nDCG@{k}"),
        ],
        "Cost": [
            panels.ScatterPlot(
                title="P@1 against training time",
                x=summary("seconds/train"),
                y=summary("test/P@1"),
                log_x=True,
            ),
            *(bars(key, key) for key in ("seconds/test", "peak_memory_bytes", "model_bytes")),
        ],
        "Errors": [
            panels.WeavePanelSummaryTable(table_name=table)
            for table in ("by_frequency", "examples")
        ],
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
            groupby=[views.Config("dataset_name"), views.Config("method")],
        ),
    )


def publish(project: str, name: str, k: int) -> str:
    """Save the view and return its address. `project` may leave out the default entity."""
    entity, _, project = project.rpartition("/")
    with using_api("save the dashboard in W&B") as api:
        return build(entity or str(api.default_entity), project, name, k).save().url
