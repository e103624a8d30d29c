"""These helpers check where a subcommand's rows are to go, and put them there."""

import io
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xmtc.errors import require
from xmtc.files import naming_a_full_disk

if TYPE_CHECKING:
    from xmtc.tagging.writing import Columns
    from xmtc.upkeep.comparison import Difference


def check_output(output: Path | None, inputs: Iterable[Any], flag: str = "--output") -> None:
    """Refuse an output that would destroy something, cannot be written, or has another format."""
    if not output:
        return
    require_writable(output, flag)
    if output.exists():
        require(output.is_file(), f"{output}: {flag} must be a plain file")
        for file in (Path(str(each)).expanduser() for each in inputs if each):
            is_input = file.exists() and output.samefile(file)
            if file.is_dir() and output.suffix.lower() != ".jsonl":  # It may be a file of labels.
                is_input = output.resolve().is_relative_to(file.resolve())
            require(not is_input, f"{output}: {flag} would replace the input; name another file")
    is_writable = output.suffix.lower() not in (".xlsx", ".xls", ".parquet", ".gz")
    require(is_writable, f"{output}: {flag} writes .jsonl, .csv or .tsv")
    is_in_model = all((output.parent / name).is_file() for name in ("model.json", "outputs.npz"))
    require(not is_in_model, f"{output}: {flag} must lie outside a model's folder")


def require_writable(output: Path, flag: str = "--output") -> None:
    """Refuse an output whose folder cannot be made or written, before any long work."""
    folder = next(each for each in (*output.resolve().parents, Path()) if each.exists())
    is_open = folder.is_dir() and os.access(folder, os.W_OK)
    require(is_open, f"{output}: {flag} cannot be written, since {folder} is no folder to write in")


def write_rows(rows: Iterable[Mapping[str, Any]], output: Path | None, columns: "Columns") -> None:
    """Write the rows to the file `output`, or else as JSON Lines to standard output."""
    from xmtc.tagging import writing

    if output:
        writing.write_file(rows, output, columns)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON Lines are UTF-8 in any locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with naming_a_full_disk("standard output"):
        writing.write_lines(rows, sys.stdout)
        sys.stdout.flush()


def print_differences(
    found: "Mapping[str, Difference]", first: str, second: str, title: str
) -> None:
    """Print two models' scores in percent side by side, with the paired test of each difference."""
    from xmtc.metrics.definition import Scale
    from xmtc.runs.console import print_table

    rows, show = [], Scale().show
    for name, each in found.items():
        interval, p_value = each["interval"], each["p_value"]
        rows.append(
            [
                name,
                show(each["score"]),
                show(each["other"]),
                show(each["difference"], signed=True),
                " to ".join(show(end, signed=True) for end in interval) if interval else "-",
                "-" if p_value is None else "< 0.001" if p_value < 0.001 else f"{p_value:.3f}",
            ]
        )
    print_table(["", first, second, "difference", "95% interval", "p"], rows, title=title)
