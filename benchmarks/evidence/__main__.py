"""Keep a record of each run that the docs cite, and write the docs' tables from the records.

    python -m benchmarks.evidence status                  # lists records that are out of date
    python -m benchmarks.evidence run 'main/*-sleec-*'    # repeats these runs, and records them
    python -m benchmarks.evidence write                   # writes the tables and the figures

A pattern matches the names of the records in benchmarks/results, which plan.py lists. Without a
pattern, `run` makes the runs that `status` lists.
"""

import sys
from argparse import Namespace
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.common import argument_parser
from benchmarks.evidence import running
from benchmarks.evidence.plan import PLAN, Planned
from xmtc.errors import XmtcError
from xmtc.support.progress import messages


def parse_arguments() -> Namespace:
    parser = argument_parser(__doc__, has_peers=True)
    parser.prog = "python -m benchmarks.evidence"
    option = parser.add_argument
    option("action", choices=["status", "run", "write"])
    option("patterns", nargs="*", metavar="PATTERN", help="the records' names, with * and ?")
    option(
        "--out",
        type=Path,
        default=Path("outputs"),
        metavar="DIR",
        help="the folder for the runs (default: outputs)",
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
    here = running.Machine(Path(options.data_dir), options.out, options.peers)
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
