"""A record is the small JSON file that is kept of a run. It holds no model and no path."""

import json
from pathlib import Path
from typing import Any

from xmtc.analysis import Run
from xmtc.runs.settings import JobSettings, uses_of
from xmtc.support.settings import Role, used_values

FOLDER = Path(__file__).parents[1] / "results"

Record = dict[str, Any]

_DATA_KEYS = (
    *("train", "val", "test", "features", "labels", "train_labels", "train_pairs"),
    *("source", "fingerprint", "test_fingerprint", "has_published_counts", "variant"),
)
# These name files, so a run's identity hashes their content. But the values say what was used.
_NAMED_INPUTS = ("embeddings.source", "embeddings.dim", "cooccurrence", "encoder.")


def settings_of(config: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that decide a job's scores, by dotted key."""
    return {
        used.key: used.value
        for used in used_values(JobSettings, config, uses_of(config))
        if used.role in (Role.METHOD, Role.DATA, Role.REPEAT)
        and (not used.by_content or used.key.startswith(_NAMED_INPUTS))
        and (not used.key.startswith("dataset.") or used.role is Role.REPEAT)
        and not (used.key.startswith("model.search.") and used.value is None)
    }


def of_run(run: Run, command: str, versions: dict[str, str]) -> Record:
    """Return the record of a finished run.

    Args:
        run: The run.
        command: The command that repeats it.
        versions: The versions of any further software, such as another tool's.
    """
    result = run.result
    bands = run.truth.by_frequency(run.predictions[:, :5])
    record = {
        "command": command,
        "model": run.model,
        "dataset": run.dataset,
        "scores": _rounded(result["metrics"], 6),
        "validation": _rounded(result["val_metrics"], 6),
        "baseline": _rounded(baseline["metrics"], 6) if (baseline := result["baseline"]) else None,
        "recall_by_frequency": {band.name: [band.n_pairs, round(band.recall, 6)] for band in bands},
        "seconds": _rounded(result["seconds"], 2),
        "peak_memory_bytes": result.get("peak_memory_bytes"),
        "model_bytes": result.get("model_bytes"),
        "training": result.get("training"),
        "settings": settings_of(result["config"]),
        "tuning": result.get("tuning"),
        "data": {key: run.data.get(key) for key in _DATA_KEYS},
        "code": {key: result[key] for key in ("code", "model_code") if key in result},
        "versions": result.get("versions", {}) | versions,
        "hardware": {key: result["hardware"][key] for key in ("cpu", "cores")},
    }
    return {key: value for key, value in record.items() if value}


def read(name: str) -> Record | None:
    """Return the record of this name, or None if there is none."""
    path = FOLDER / f"{name}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else None


def write(name: str, record: Record) -> None:
    """Replace the record of this name. Each key gets one line, so that a diff shows what moved."""
    path = FOLDER / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def names() -> list[str]:
    """Return the names of all the records."""
    return sorted(p.relative_to(FOLDER).with_suffix("").as_posix() for p in FOLDER.rglob("*.json"))


def _rounded(values: dict[str, float], digits: int) -> dict[str, float]:
    return {name: round(value, digits) for name, value in values.items()}
