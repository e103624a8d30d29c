"""These callbacks add validation, curves and a progress bar to the training of an estimator."""

from tqdm import tqdm

from xmtc.methods.base import Task
from xmtc.support.progress import progress_bar, shows_progress
from xmtc_baselines import Callback, Step

# Every epoch is validated, since its score may stop the training. Other steps, such as trees, are
# validated only often enough to draw a curve with this many points.
_CURVE_POINTS = 5


def callbacks_for(task: Task) -> list[Callback]:
    """Return the callbacks that validate each step, log it, and show it on a progress bar."""

    def validate(step: Step) -> None:
        stride = 1 if step.unit == "epoch" else -(-step.total // _CURVE_POINTS)
        if step.rank and len(task.val) and (step.total - step.done) % stride == 0:
            ranking = step.rank(task.val.features, task.scoring.top_k)
            scores = task.scoring.score(ranking, task.val.labels)
            step.logs.update({f"val/{name}": value for name, value in scores.items()})
            step.score = scores[task.scoring.criterion]

    def log(step: Step) -> None:
        points = {name if "/" in name else f"train/{name}": v for name, v in step.logs.items()}
        task.runtime.log({step.unit: step.done, **points})

    return [validate, log, ProgressBar()] if shows_progress() else [validate, log]


class ProgressBar:
    """This callback shows one progress bar at a time.

    Steps can be nested, as the nodes of a tree are within the trees of a forest. A finished outer
    step does not replace the bar of the inner steps.
    """

    def __init__(self) -> None:
        self.bar: tqdm | None = None

    def __call__(self, step: Step) -> None:
        bar = self.bar
        if bar is None or bar.n == bar.total or (bar.unit != step.unit and not step.rank):
            if bar is not None:
                bar.close()
            bar = self.bar = progress_bar("Training", step.total, unit=step.unit, initial=step.done)
        if "val/P@1" in step.logs:
            bar.set_postfix({"val/P@1": step.logs["val/P@1"]}, refresh=False)
        if bar.unit == step.unit:
            bar.update(step.done - bar.n)
        if bar.n == bar.total:
            bar.close()
