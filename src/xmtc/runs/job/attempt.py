"""This module runs a job, and records how it went in its folder, whatever happens."""

import logging
import shutil
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from xmtc.data.corpus import Corpus
from xmtc.errors import Skipped, XmtcError
from xmtc.files import NO_ROOM, locked, remove, staged
from xmtc.methods.base import Log, discard
from xmtc.runs import late_imports
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import code_hashes, model_files, trials_folder
from xmtc.runs.result import Findings
from xmtc.runs.tracking.wandb_run import tracked
from xmtc.support import machine
from xmtc.support.startup import exit_at_once

if TYPE_CHECKING:
    from xmtc.runs.job.stages import Job

logger = logging.getLogger(__name__)


def first_findings(config: Config, sweep: str | None = None) -> Findings:
    """Return what is known of a job before it runs. `sweep` is the name of its sweep."""
    findings = Findings(sweep=sweep, versions=machine.versions(), hardware=machine.hardware())
    findings.update(code_hashes(config))
    return findings


def run_job(
    folder: RunFolder,
    findings: Findings,
    failure: str | None = None,
    threads: int | None = None,
    log: Log = discard,
) -> None:
    """Run the job whose config lies in `folder`, and record it as finished, skipped or failed.

    Args:
        findings: The job's `first_findings`, to which it adds.
        failure: An error that the launcher has met already. The job then only records it.
        threads: The share of the cores that the launcher gave the job.
        log: The function that takes the points of training curves.
    """
    config = folder.read_config()
    try:
        config.check()
        if failure:
            raise XmtcError(failure)
        job = create_job(config, folder, threads, log, findings)
        with _noting_late_imports(job):
            job.run(on_prepared=partial(_introduce, config, findings))
        is_original = folder.original.name == folder.name  # A repetition replaces nothing.
        if "tuning" in findings and config.places.force and is_original:
            with locked(shared := trials_folder(config)), staged(shared) as draft:
                shutil.copytree(job.workspace.trials_dir, draft)
        findings["checksum"] = folder.checksum(findings)
    except Skipped as error:
        folder.write_result(config, "skipped", findings, reason=str(error))
    except Exception as error:
        fail(config, folder, findings, error)
    else:
        findings["peak_memory_bytes"] = machine.peak_memory()
        folder.write_result(config, "finished", findings)
        remove(folder.checkpoints)


def run_tracked(
    folder: RunFolder, findings: Findings, failure: str | None = None, threads: int | None = None
) -> None:
    """Do as `run_job` does, and log to W&B from this process."""
    config = folder.read_config()
    try:
        with tracked(config, folder, findings["sweep"]) as log:
            run_job(folder, findings, failure, threads, log)
    except Exception as error:  # W&B itself has failed, or the result could not be written.
        if folder.read_result() is None:
            fail(config, folder, findings, error)


def run_other_rank(config: Config, folder: RunFolder, threads: int | None) -> None:
    """Train along with rank 0 under DDP. Only an unexpected error is written to the folder."""
    try:
        with suppress(XmtcError):  # Rank 0 meets it too, and reports it.
            create_job(config, folder, threads, is_rank_zero=False).run()
    except Exception:
        _keep_traceback(folder)
        exit_at_once(1)  # An exit handler might wait for the other ranks.


def create_job(
    config: Config,
    folder: RunFolder,
    threads: int | None = None,
    log: Log = discard,
    findings: Findings | None = None,
    is_rank_zero: bool = True,
) -> "Job":
    """Return a `Job` for the config. This imports torch, which takes seconds."""
    from xmtc.runs.job.stages import Job
    from xmtc.training.train import Workspace

    # A forced job searches anew, and shares its trials only once it has finished.
    is_shared = "tune" in config.uses and not config.places.force
    trials = trials_folder(config) if is_shared else folder.checkpoints / "trials"
    workspace = Workspace(folder.checkpoints, trials, config.cache_dir, log, is_rank_zero)
    return Job(config, folder, workspace, threads, Findings() if findings is None else findings)


def fail(config: Config, folder: RunFolder, findings: Findings, error: Exception) -> None:
    """Write the result of a failed job, and the traceback if the error was unexpected."""
    reason = str(error)
    if isinstance(error, OSError) and error.filename and error.errno in NO_ROOM:
        reason = f"cannot write {error.filename}: {error.strerror}"
    elif not isinstance(error, XmtcError):
        _keep_traceback(folder)
        reason = f"{type(error).__name__}: {error} (see {folder.traceback})"
    folder.write_result(config, "failed", findings, reason=reason)


@contextmanager
def _noting_late_imports(job: "Job") -> Iterator[None]:
    """Record the files that a model or a metric from outside xmtc runs. Ours need no watching."""
    if "outside_code" not in job.findings:
        yield
        return
    covered = {path.absolute() for path in model_files(job.config).values()}
    folders = [job.workspace.work_dir, job.workspace.trials_dir]
    with late_imports.watching(covered, folders) as hashes:
        yield
    job.findings["late_imports"] = hashes


def _introduce(config: Config, findings: Findings, corpus: Corpus) -> None:
    """Log the corpus's sizes, how it was read, and any warnings."""
    counts = corpus.counts
    sizes = ", ".join(f"{counts[name]:,} {name}" for name in ("train", "val", "test", "labels"))
    logger.info(f"{config.dataset.name}: {sizes}")
    if layout := str(corpus.layout):
        logger.info(f"Read as {corpus.formats['train']}: {layout}")
    for warning in findings["warnings"]:
        logger.warning(warning)


def _keep_traceback(folder: RunFolder) -> None:
    with suppress(OSError), folder.traceback.open("a", errors="replace") as file:
        traceback.print_exc(file=file)
