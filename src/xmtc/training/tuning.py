"""Searches a model's settings with Optuna, on validation alone."""

import json
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from xmtc.errors import SettingError, XmtcError, require
from xmtc.files import read_json, remove, staged
from xmtc.methods.spec import ModelSpec
from xmtc.training.fitting import Fitting

Trial = dict[str, Any]  # its number, settings and score; or for the score, a reason
_RANDOM_TRIALS = 6  # before the sampler starts to learn


@dataclass
class Search:
    """The first trial is the model as it is configured, so tuning never chooses a worse one.

    Args:
        space: By setting: a list of choices, or low, high and perhaps log.
        folder: Keeps each finished trial, for an interrupted or a longer search to go on from.
    """

    model: ModelSpec
    space: Mapping[str, Any]
    n_trials: int
    folder: Path

    def __post_init__(self) -> None:
        example = "+model.search.SETTING='{low:0.1,high:10,log:true}'"
        require(self.distributions, f"the model has nothing to search; add {example}")
        unknown = {name.partition(".")[0] for name in self.distributions} - {*self.model.settings}
        require(not unknown, f"model.search names {', '.join(unknown)}, which the model lacks")

    @cached_property
    def distributions(self) -> dict[str, Any]:
        ranges = {k: v for k, v in self.space.items() if v is not None and self._has_place(k)}
        return {name: _distribution(name, values) for name, values in ranges.items()}

    def run(self, fitting: Fitting, is_first: bool = True) -> dict[str, Any]:
        """Jobs that share the folder take turns."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.folder}.lock") if is_first else nullcontext():
            return self._search(fitting, is_first)

    def _has_place(self, name: str) -> bool:
        """A dropped member of an ensemble has no settings to search."""
        place: Any = self.model.settings
        for key in name.split(".")[:-1]:
            place = place.get(key) if isinstance(place, Mapping) else None
        return isinstance(place, Mapping)

    def _search(self, fitting: Fitting, is_first: bool) -> dict[str, Any]:
        trials: list[Trial] = []
        criterion = fitting.scoring.criterion
        for number in range(1, self.n_trials + 1):
            path = self.folder / f"trial-{number:04}.json"
            if path.exists():
                trial = read_json(path)
            else:
                settings = self._propose(trials, fitting.seed) if trials else {}
                trial = self._try(number, settings, fitting, is_first)
            trials.append(trial)
            if is_first:
                self._report(trial, path, fitting)
        best = max((t for t in trials if "score" in t), key=lambda trial: trial["score"])
        return {"criterion": criterion, "best": best["settings"], "trials": trials}

    def _try(
        self, number: int, settings: Mapping[str, Any], fitting: Fitting, is_first: bool
    ) -> Trial:
        trial = {"trial": number, "settings": settings}
        own = replace(fitting, work_dir=fitting.work_dir / f"trial-{number}", log=lambda _: None)
        try:
            own.check(model := self.model.changed(settings))
            trial["score"] = own.fit(model).val_metrics[fitting.scoring.criterion]
        except (ValueError, RuntimeError, MemoryError) as error:  # such as diverging
            # An error that only one of several processes meets would leave the others waiting.
            is_alone = (fitting.trainer or {}).get("devices", 1) == 1
            if not settings or not (is_alone or isinstance(error, XmtcError)):
                raise
            trial["reason"] = str(error) or type(error).__name__
        if is_first:
            remove(own.work_dir)
        return trial

    def _propose(self, earlier: list[Trial], seed: int) -> dict[str, Any]:
        """From a study built anew, so that a resumed search proposes what an unbroken one would."""
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=_RANDOM_TRIALS - 1, seed=(seed * 10_000 + len(earlier)) % 2**32
        )
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(
            optuna.trial.create_trial(
                params=trial["settings"],
                distributions=self.distributions,
                value=trial.get("score", 0),
            )
            for trial in earlier[1:]
        )
        return study.ask(self.distributions).params

    def _report(self, trial: Trial, path: Path, fitting: Fitting) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with staged(path) as draft:
            draft.write_text(json.dumps(trial), encoding="ascii")
        criterion, settings = fitting.scoring.criterion, trial["settings"]
        points = {f"tune/{name}": value for name, value in settings.items()}
        if "score" in trial:
            points[f"tune/{criterion}"] = trial["score"]
        fitting.log({"trial": trial["trial"], **points})
        outcome = trial.get("reason") or f"{criterion} {100 * trial['score']:.2f}"
        shown = (
            f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in settings.items()
        )
        what = " ".join(shown) or "as configured"
        print(f"Trial {trial['trial']} of {self.n_trials}, {what}: {outcome}", file=sys.stderr)


def _distribution(name: str, values: Any) -> Any:
    from optuna import distributions

    try:
        if isinstance(values, list):
            return distributions.CategoricalDistribution(values)
        is_whole = all(isinstance(values[end], int) for end in ("low", "high"))
        kind = distributions.IntDistribution if is_whole else distributions.FloatDistribution
        return kind(**values)
    except (KeyError, TypeError, ValueError) as error:
        raise SettingError(
            f"model.search.{name} must be a list of choices, or low, high and perhaps log ({error})"
        ) from error
