"""What a job adds to the training of a CPU estimator: validation, curves and a progress bar."""

from tqdm import tqdm

from xmtc.method import Task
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
    def __init__(self) -> None:
        self.bar: tqdm | None = None

    def __call__(self, step: Step) -> None:
        if self.bar is None or self.bar.unit != step.unit or step.done < self.bar.n:
            self.bar = tqdm(desc="Training", unit=step.unit, total=step.total, initial=step.done)
        if "val/P@1" in step.logs:
            self.bar.set_postfix({"val/P@1": step.logs["val/P@1"]}, refresh=False)
        self.bar.update(step.done - self.bar.n)
        if step.done == step.total:
            self.bar.close()
