"""These callbacks validate an estimator while it trains, and log its curves."""

from xmtc.methods.base import Task
from xmtc.methods.progress import ProgressBar
from xmtc.support.progress import shows_progress
from xmtc_baselines import Callback, Step

# Every epoch is validated, since its score may stop the training. Other steps, such as trees, are
# validated only often enough to draw a curve with this many points, and on at most this many
# documents, so that the curve adds little to the training time.
_CURVE_POINTS, _CURVE_DOCUMENTS = 5, 1000


def callbacks_for(task: Task) -> list[Callback]:
    """Return the callbacks that validate each step, log it, and show it on a progress bar."""
    sample = slice(None, None, max(1, -(-len(task.val) // _CURVE_DOCUMENTS)))

    def validate(step: Step) -> None:
        stride = 1 if step.unit == "epoch" else -(-step.total // _CURVE_POINTS)
        if step.rank and len(task.val) and (step.total - step.done) % stride == 0:
            features, labels = task.val.features, task.val.labels
            if step.unit != "epoch":
                features, labels = features[sample], labels[sample]
            scores = task.scoring.score(step.rank(features, task.scoring.top_k), labels)
            step.logs.update({f"val/{name}": value for name, value in scores.items()})
            step.score = task.scoring.merit(scores)

    def log(step: Step) -> None:
        points = {name if "/" in name else f"train/{name}": v for name, v in step.logs.items()}
        task.runtime.log({step.unit: step.done, **points})

    return [validate, log, ProgressBar()] if shows_progress() else [validate, log]
