"""This module shows the progress of an estimator while it trains."""

from tqdm import tqdm

from xmtc.support.progress import progress_bar
from xmtc_baselines import Step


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
