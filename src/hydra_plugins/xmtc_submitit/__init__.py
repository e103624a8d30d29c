"""These submitit launchers request resources for each job, whereas Hydra's treat all jobs alike.

Hydra takes launchers from its `hydra_plugins` namespace only, and imports all of it whenever any
application starts. So the heavier imports wait until they are needed.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn, JobStatus
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf, SlurmQueueConf
from hydra_plugins.hydra_submitit_launcher.submitit_launcher import BaseSubmititLauncher

logger = logging.getLogger("xmtc.submitit")


class SlurmLauncher(BaseSubmititLauncher):
    """This launcher submits a sweep's jobs to Slurm."""

    _EXECUTOR = "slurm"

    def launch(
        self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int
    ) -> Sequence[JobReturn]:
        """Submit one job array for each set of resources, and wait for all the jobs."""
        from xmtc.runs.launching.resources import requests_of

        assert self.config is not None and self.hydra_context is not None  # noqa: PT018
        sweep = Path(self.config.hydra.sweep.dir)
        sweep.mkdir(parents=True, exist_ok=True)
        jobs = dict(enumerate(map(list, job_overrides), initial_job_idx))
        known = {field.name for field in fields(SlurmQueueConf)}
        arrays = defaultdict(list)
        for number, overrides in jobs.items():
            config = self.hydra_context.config_loader.load_sweep_config(self.config, overrides)
            arrays[json.dumps(requests_of(config, self.params, known))].append(number)

        submitted: dict[int, Any] = {}
        for requests, numbers in arrays.items():
            state = Singleton.get_state()
            calls = [(jobs[n], "hydra.sweep.dir", n, f"job_id_for_{n}", state) for n in numbers]
            handles = self._executor(json.loads(requests)).map_array(
                self, *zip(*calls, strict=True)
            )
            submitted.update(zip(numbers, handles, strict=True))
        logger.info(f"Submitted {len(jobs)} jobs; their logs are in {sweep / '.submitit'}")
        return [_wait(submitted[number], sweep, number, jobs[number]) for number in jobs]

    def _executor(self, requests: dict[str, Any]) -> Any:
        import submitit

        common = {field.name for field in fields(BaseQueueConf)}
        named = {k if k in common else f"{self._EXECUTOR}_{k}": v for k, v in requests.items()}
        folder, key = named.pop("submitit_folder"), f"{self._EXECUTOR}_max_num_timeout"
        requeues = {key: named.pop(key)} if key in named else {}
        executor = submitit.AutoExecutor(folder, cluster=self._EXECUTOR, **requeues)
        executor.update_parameters(**named)
        return executor


class LocalLauncher(SlurmLauncher):
    """This launcher runs a sweep's jobs through submitit on this machine."""

    _EXECUTOR = "local"

    def _executor(self, requests: dict[str, Any]) -> Any:
        """Start a task for each node that was asked for, since there is only this machine."""
        n_tasks = requests["nodes"] * requests["tasks_per_node"]
        return super()._executor(requests | {"nodes": 1, "tasks_per_node": n_tasks})


def _wait(handle: Any, sweep: Path, number: int, overrides: list[str]) -> JobReturn:
    """Wait for a job. If the scheduler ended it for good, record that and let the others go on."""
    from submitit.core.utils import UncompletedJobError

    from xmtc.runs.sweep_record import record_failure

    try:
        return handle.results()[0]
    except UncompletedJobError:
        reason = f"the scheduler's job {handle.job_id} did not complete; see {handle.paths.stderr}"
        record_failure(sweep, number, overrides, reason)
        return JobReturn(overrides=overrides, status=JobStatus.COMPLETED)
