"""This module records how each job of a sweep ended, for the table at the sweep's end.

The jobs may run on other machines, so each writes a small file to the sweep's folder.
"""

from pathlib import Path

from xmtc.files import read_json, write_json
from xmtc.runs.result import RunResult, completed

_SHOWN = ("status", "reason", "metrics", "custom_metrics", "seconds", "outside_knowledge")


def record(sweep: Path, number: int, overrides: list[str], name: str, result: RunResult) -> None:
    """Record how a job ended. `name` is that of its run folder."""
    shown = {key: value for key, value in result.items() if key in _SHOWN}
    write_json(sweep / f"job-{number:05}.json", [name, overrides, shown])


def record_failure(sweep: Path, number: int, overrides: list[str], reason: str) -> None:
    """Record a job that could not leave a result in a folder of its own."""
    result = completed({"status": "failed", "reason": reason})
    record(sweep, number, overrides, f"job {number}", result)


def read_records(sweep: Path) -> list[tuple[str, list[str], RunResult]]:
    """Return the name, the overrides and the result of each job that has ended, in order."""
    jobs = map(read_json, sorted(sweep.glob("job-*.json")))
    return [(name, overrides, completed(result)) for name, overrides, result in jobs]
