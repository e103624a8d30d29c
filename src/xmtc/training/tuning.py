"""This module searches a model's settings with Optuna, by validation scores alone."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from xmtc.errors import SettingError, XmtcError, require
from xmtc.files import fingerprint, locked, read_json, remove, write_json
from xmtc.methods.base import discard
from xmtc.methods.spec import ModelSpec
from xmtc.support.settings import flatten
from xmtc.training.fitting import Fitting
from xmtc_baselines.checks import suggestion

logger = logging.getLogger(__name__)

_RANDOM_TRIALS = 6  # The sampler starts to learn from the scores after this many trials.


class Trial(TypedDict):
    """A `Trial` records one choice of settings, with its score or the reason why it failed.

    Trials are numbered from 1.
    """

    trial: int
    settings: dict[str, Any]
    score: NotRequired[float]
    reason: NotRequired[str]


class Tuning(TypedDict):
    """A `Tuning` holds the name of the metric, the best trial's settings, and all the trials."""

    criterion: str
    best: dict[str, Any]
    trials: list[Trial]


@dataclass
class Search:
    """A `Search` tries settings from the space `spec.search`.

    Its first trial is the model as it is configured, so tuning never lowers the validation score.

    Args:
        folder: The folder that keeps each finished trial, so that a search can resume or be
            extended.
    """

    spec: ModelSpec
    n_trials: int
    folder: Path

    def __post_init__(self) -> None:
        example = "+model.search.SETTING='{low:0.1,high:10,log:true}'"
        require(self.distributions, f"the model has nothing to search; add {example}")
        known = self.spec.create().setting_names
        for name in (key.partition(".")[0] for key in self.distributions):
            hint = suggestion(name, known)
            require(name in known, f"model.search names {name}, which the model lacks{hint}")
        # A member that is null was dropped on purpose. One that is absent may be a typo.
        given = dict(flatten(self.spec.settings))
        for key, space in self.spec.search.items():
            parent = key.rpartition(".")[0]
            if space is not None and key not in self.distributions and parent not in given:
                parents = {other.rpartition(".")[0] for other in given}
                hint = suggestion(parent, parents)
                logger.warning(f"{key} is not searched, since the model has no {parent}{hint}")

    @cached_property
    def distributions(self) -> dict[str, Any]:
        """Return Optuna's distribution for each setting that is searched."""
        return {
            name: _distribution(name, values)
            for name, values in self.spec.search.items()
            if values is not None and self._has_parent(name)
        }

    def run(self, fitting: Fitting, is_rank_zero: bool = True) -> Tuning:
        """Run the trials that the folder lacks, and return all trials and the best settings.

        Jobs that share the folder take turns.
        """
        with locked(self.folder) if is_rank_zero else nullcontext():
            return self._search(fitting, is_rank_zero)

    def _has_parent(self, name: str) -> bool:
        """Tell whether the mapping that holds a dotted setting exists.

        It does not if the setting belongs to an ensemble's member that was removed.
        """
        parent: Any = self.spec.settings
        for key in name.split(".")[:-1]:
            parent = parent.get(key) if isinstance(parent, Mapping) else None
        return isinstance(parent, Mapping)

    def _search(self, fitting: Fitting, is_rank_zero: bool) -> Tuning:
        trials: list[Trial] = []
        sign = fitting.scoring.scale.sign
        for number in range(1, self.n_trials + 1):
            path = self.folder / f"trial-{number:04}.json"
            if not (trial := _read_trial(path)):
                settings = self._propose(trials, fitting.settings.seed, sign) if trials else {}
                trial = self._try(number, settings, fitting, is_rank_zero)
            trials.append(trial)
            if is_rank_zero:
                self._record(trial, path, fitting)
        scored = (trial for trial in trials if "score" in trial)
        best = max(scored, key=lambda trial: sign * trial["score"], default=trials[0])
        return Tuning(criterion=fitting.scoring.criterion, best=best["settings"], trials=trials)

    def _try(
        self, number: int, settings: dict[str, Any], fitting: Fitting, is_rank_zero: bool
    ) -> Trial:
        """Fit the model with these settings, and return the trial.

        An error counts as a failed trial, except in the first trial, which has the configured
        model.
        """
        trial, spec = Trial(trial=number, settings=settings), self.spec.changed(settings)
        fitting = replace(fitting, runtime=fitting.runtime.for_part(f"trial-{number}", discard))
        try:
            fitting.check(spec)
            scores, criterion = fitting.fit(spec).val_metrics, fitting.scoring.criterion
            if criterion in scores:
                trial["score"] = scores[criterion]
            else:
                trial["reason"] = f"the metric {criterion} failed"
        except (ValueError, RuntimeError, MemoryError) as error:  # The loss may diverge, say.
            # An error that only one of several ranks meets would leave the others waiting.
            is_alone = "trainer" not in spec.needs or fitting.settings.trainer.devices == 1
            if not settings or not (is_alone or isinstance(error, XmtcError)):
                raise
            trial["reason"] = str(error) or type(error).__name__
        if is_rank_zero:
            remove(fitting.runtime.work_dir)
        return trial

    def _propose(self, earlier: list[Trial], seed: int, sign: int) -> dict[str, Any]:
        """Propose the next trial's settings. `sign` is -1 if a lower score is better.

        Optuna's study is built anew each time, so that a resumed search proposes the same settings
        as an unbroken one.
        """
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=_RANDOM_TRIALS - 1, seed=(seed * 10_000 + len(earlier)) % 2**32
        )
        study = optuna.create_study(direction="maximize", sampler=sampler)
        failed = min(0, *(sign * trial.get("score", 0) for trial in earlier))
        study.add_trials(
            optuna.trial.create_trial(
                params=trial["settings"],
                distributions=self.distributions,
                value=sign * trial["score"] if "score" in trial else failed,
            )
            for trial in earlier[1:]
        )
        return study.ask(self.distributions).params

    def _record(self, trial: Trial, path: Path, fitting: Fitting) -> None:
        """Save a trial to `path`, add it to the curves, and log it."""
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, [trial, fingerprint(trial)], indent=None)
        criterion, settings = fitting.scoring.criterion, trial["settings"]
        points = {f"tune/{name}": value for name, value in settings.items()}
        if "score" in trial:
            points[f"tune/{criterion}"] = trial["score"]
        fitting.runtime.log({"trial": trial["trial"], **points})
        outcome = trial.get("reason") or f"{criterion} {fitting.scoring.scale.show(trial['score'])}"
        shown = (
            f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in settings.items()
        )
        what = " ".join(shown) or "as configured"
        logger.info(f"Trial {trial['trial']} of {self.n_trials}, {what}: {outcome}")


def _read_trial(path: Path) -> Trial | None:
    """Return a finished trial, or None if there is none or its file is damaged."""
    if not path.exists():
        return None
    with suppress(TypeError, ValueError):
        trial, checksum = read_json(path)
        if checksum == fingerprint(trial):
            return trial
    logger.warning(f"{path} is damaged, so that trial is repeated")
    return None


def _distribution(name: str, values: Any) -> Any:
    """Return Optuna's distribution for a list of choices, or for a range from low to high."""
    from optuna import distributions

    try:
        if isinstance(values, list | tuple):
            return distributions.CategoricalDistribution(values)
        is_whole = all(isinstance(values[end], int) for end in ("low", "high"))
        kind = distributions.IntDistribution if is_whole else distributions.FloatDistribution
        return kind(**values)
    except (KeyError, TypeError, ValueError) as error:
        raise SettingError(
            f"model.search.{name} must be a list of choices, or low, high and perhaps log ({error})"
        ) from error
