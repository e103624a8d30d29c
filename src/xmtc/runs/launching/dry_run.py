"""What would become of a job, found out without downloading or training."""

from pathlib import Path

from xmtc.data.dataset import choose_form
from xmtc.errors import XmtcError
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import run_name


def foresee(config: Config) -> tuple[str, str]:
    """Whether it is to do, done or impossible, and a remark. Data that is here gets prepared."""
    from xmtc.runs.job.stages import Experiment

    try:
        config.check()
        if downloads := _downloads(config):
            return "to do", f"downloads {', '.join(downloads)}"
        config.fetch()
        folder = RunFolder(Path(config["out"], run_name(config, has_input=True)))
        if folder.is_finished and not config["force"]:
            return "done", folder.path.name
        Experiment(config, folder)
    except XmtcError as error:
        return "impossible", str(error)
    return "to do", "resumes" if any(folder.checkpoints.rglob("*.ckpt")) else ""


def _downloads(config: Config) -> list[str]:
    form = choose_form(config.forms())
    wanted = [form.download_for(path) for path in form.missing]
    wanted += [config.embeddings.download] if config.embeddings else []
    encoder = config.pretrained
    names = [encoder.name] if encoder and not encoder.local_folder else []
    return list(dict.fromkeys(download.file for download in wanted if download)) + names
