"""Keep a record of each run that the docs cite, and write the docs' tables from the records.

    python -m benchmarks.evidence status                  # lists records that are out of date
    python -m benchmarks.evidence run 'main/*-sleec-*'    # repeats these runs, and records them
    python -m benchmarks.evidence write                   # writes the tables and the figures

A pattern matches the names of the records in benchmarks/results, which plan.py lists. Without a
pattern, `run` makes the runs that `status` lists.
"""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.evidence import running
from benchmarks.evidence.plan import PLAN, Planned
from xmtc.errors import XmtcError
from xmtc.runs.composition import compose
from xmtc.support.progress import messages


def parse_arguments() -> Namespace:
    parser = ArgumentParser(
        "python -m benchmarks.evidence",
        description=__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    option = parser.add_argument
    option("action", choices=["status", "run", "write"])
    option("patterns", nargs="*", metavar="PATTERN", help="the records' names, with * and ?")
    option(
        "--data-dir",
        type=Path,
        metavar="DIR",
        help="the folder of datasets (default, as in jobs: $XMTC_DATA or the user's data folder)",
    )
    option(
        "--out",
        type=Path,
        default=Path("outputs"),
        metavar="DIR",
        help="the folder for the runs (default: outputs)",
    )
    option(
        "--peers",
        default=".venv-peers/bin/python",
        metavar="PYTHON",
        help="the Python that has the other tools (default: the one that `make peers` creates)",
    )
    return parser.parse_intermixed_args()


def matching(patterns: list[str]) -> list[Planned]:
    """Return the planned runs that match any pattern, and exit if a pattern matches none."""
    found = {}
    for pattern in patterns:
        if not (runs := {run.name: run for run in PLAN if fnmatchcase(run.name, pattern)}):
            sys.exit(f"no record's name matches {pattern}; a name looks like {PLAN[0].name}")
        found |= runs
    return list(found.values())


def main() -> None:
    options = parse_arguments()
    if options.action == "write":
        from benchmarks.evidence import pages

        pages.write()
        return
    data_dir = options.data_dir or Path(compose([]).places.data_dir)
    here = running.Machine(data_dir, options.out, options.peers)
    for planned in matching(options.patterns or ["*"]):
        is_asked_for = options.action == "run" and options.patterns
        if state := "asked for" if is_asked_for else running.state_of(planned, here):
            print(f"{planned.name}: {state}", flush=True)
            if options.action == "run":
                running.record(planned, here)


if __name__ == "__main__":
    try:
        with messages():
            main()
    except XmtcError as error:
        sys.exit(f"error: {error}")
