"""One job, in a process of its own, which records how it went in its folder and in W&B.

Started as `python -m xmtc.runs.job RUN_FOLDER` on the config that lies there.
"""

import argparse
import sys
import traceback
from pathlib import Path
from typing import Any

from xmtc.errors import Skipped, XmtcError
from xmtc.files import remove
from xmtc.runs import machine
from xmtc.runs.experiment import run_experiment
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import code_fingerprint
from xmtc.runs.tracking import tracked


def run_job(folder: RunFolder, sweep: str | None = None, obstacle: str | None = None) -> None:
    """Leaves a result, whatever happens. `obstacle` is a failure that the launcher has met."""
    config = folder.read_config()
    facts: dict[str, Any] = {
        "sweep": sweep,
        "code": code_fingerprint(config),
        "versions": machine.versions(),
        "hardware": machine.hardware(),
    }
    try:
        with tracked(config, folder.path, sweep) as run:
            config.check()
            if obstacle:
                raise XmtcError(obstacle)
            run_experiment(config, folder, run.log, facts)
            facts["peak_memory_bytes"] = machine.peak_memory()
            run.summary.update(_summary(facts))
    except Skipped as error:
        folder.write_result(config, "skipped", **facts, reason=str(error))
    except Exception as error:
        (folder.path / "traceback.txt").write_text(traceback.format_exc(), errors="replace")
        is_expected = isinstance(error, XmtcError)
        reason = str(error) if is_expected else f"{type(error).__name__}: {error}"
        reason += "" if is_expected else f" (see {folder.path / 'traceback.txt'})"
        folder.write_result(config, "failed", **facts, reason=reason)
    else:
        remove(folder.path / "traceback.txt")
        folder.write_result(config, "finished", **facts)
    finally:
        remove(folder.checkpoints)


def _summary(facts: dict[str, Any]) -> dict[str, Any]:
    groups = {"test": "metrics", "val": "val_metrics", "seconds": "seconds"}
    numbers = {
        f"{prefix}/{name}": value
        for prefix, key in groups.items()
        for name, value in facts.get(key, {}).items()
    }
    others = ("peak_memory_bytes", "model_bytes", "outside_knowledge", "warnings")
    return numbers | {key: facts.get(key) for key in others}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sweep")
    parser.add_argument("--obstacle")
    options = parser.parse_args()
    try:
        run_job(RunFolder(options.folder), options.sweep, options.obstacle)
    except KeyboardInterrupt:
        sys.exit(130)
