"""What a job adds to the training of a CPU estimator: validation, curves and a progress bar."""

import sys

from tqdm import tqdm

from xmtc.methods.base import Task
from xmtc_baselines import Callback, Step

# Epochs are all validated, since they may decide when to stop. Other steps only draw a curve.
_CURVE_POINTS = 5


def callbacks_for(task: Task) -> list[Callback]:
    def validate(step: Step) -> None:
        stride = 1 if step.unit == "epoch" else -(-step.total // _CURVE_POINTS)
        if step.rank and len(task.val) and (step.total - step.done) % stride == 0:
            ranking = step.rank(task.val.features, task.scoring.top_k)
            scores = task.scoring.score(ranking, task.val.labels)
            step.logs.update({f"val/{name}": value for name, value in scores.items()})
            step.score = scores[task.scoring.criterion]

    def log(step: Step) -> None:
        points = {name if "/" in name else f"train/{name}": v for name, v in step.logs.items()}
        task.log({step.unit: step.done, **points})

    return [validate, log, ProgressBar()]


class ProgressBar:
    """One bar at a time. Whole trees or learners do not interrupt the bar of their parts."""

    def __init__(self) -> None:
        self.bar: tqdm | None = None

    def __call__(self, step: Step) -> None:
        bar = self.bar
        if bar is None or bar.n == bar.total or (bar.unit != step.unit and not step.rank):
            if bar is not None:
                bar.close()
            interval = 0.1 if sys.stderr.isatty() else 30
            bar = self.bar = tqdm(
                None,
                "Training",
                step.total,
                unit=step.unit,
                initial=step.done,
                mininterval=interval,
            )
        if "val/P@1" in step.logs:
            bar.set_postfix({"val/P@1": step.logs["val/P@1"]}, refresh=False)
        if bar.unit == step.unit:
            bar.update(step.done - bar.n)
        if bar.n == bar.total:
            bar.close()
