"""This module finds out what would become of a job, without downloading or training."""

from pathlib import Path
from typing import NamedTuple

from xmtc.data.dataset import choose_form
from xmtc.encoders.files import AUTO
from xmtc.errors import XmtcError
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import is_done, run_name
from xmtc.runs.job.attempt import create_job


class JobState(NamedTuple):
    """A `JobState` says what would become of a job.

    Attributes:
        state: "to do", "done" or "impossible".
        remark: The reason, the run's name, or what the job would do first.
        memory: The estimate of its peak memory in bytes, for a job to do whose data is here.
    """

    state: str
    remark: str
    memory: int | None = None


def job_state(config: Config) -> JobState:
    """Return what would become of the job. Data that is here gets prepared."""
    try:
        config.check()
        if downloads := _downloads(config):
            return JobState("to do", f"downloads {', '.join(downloads)}")
        config.fetch()
        folder = RunFolder(Path(config.places.out, run_name(config, has_input=True)))
        if is_done(config, folder):
            return JobState("done", folder.path.name)
        memory = create_job(config, folder).check()
    except XmtcError as error:
        return JobState("impossible", str(error))
    return JobState("to do", "resumes" if folder.can_resume else "", memory)


def _downloads(config: Config) -> list[str]:
    form = choose_form(config.forms())
    wanted = [form.download_for(path) for path in form.missing]
    wanted += [config.embeddings.download] if config.embeddings else []
    if form.missing and "encoder" in config.uses and config.settings.encoder.name == AUTO:
        names = ["perhaps an encoder"]  # Which one it takes depends on the missing texts.
    else:
        encoder = config.pretrained
        names = [encoder.name] if encoder and not encoder.local_folder else []
    return list(dict.fromkeys(download.file for download in wanted if download)) + names
