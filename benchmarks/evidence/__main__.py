"""Keep a record of each run that the docs cite, and write the docs' tables from the records.

    python -m benchmarks.evidence status                  # lists records that are out of date
    python -m benchmarks.evidence run 'main/*-sleec-*'    # repeats these runs, and records them
    python -m benchmarks.evidence time 'trees-*'          # does the same for these benchmarks
    python -m benchmarks.evidence write                   # writes the tables and the figures

A pattern matches the names of the records in benchmarks/results, which plan.py lists. Without a
pattern, `run` makes the runs that `status` lists. `time` does the same for the benchmarks that
timings.py lists, and needs a machine that does nothing else.
"""

import sys
from argparse import Namespace
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.common import argument_parser
from benchmarks.evidence import running, timings
from benchmarks.evidence.plan import PLAN
from xmtc.errors import XmtcError
from xmtc.support.progress import messages


def parse_arguments() -> Namespace:
    parser = argument_parser(__doc__, has_peers=True)
    parser.prog = "python -m benchmarks.evidence"
    option = parser.add_argument
    option("action", choices=["status", "run", "time", "write"])
    option("patterns", nargs="*", metavar="PATTERN", help="the records' names, with * and ?")
    option(
        "--out",
        type=Path,
        default=Path("outputs"),
        metavar="DIR",
        help="the folder for the runs (default: outputs)",
    )
    return parser.parse_intermixed_args()


def matching(patterns: list[str], names: list[str]) -> list[str]:
    """Return the names that match any pattern, and exit if a pattern matches none."""
    found = []
    for pattern in patterns:
        if not (matches := [name for name in names if fnmatchcase(name, pattern)]):
            sys.exit(f"no record's name matches {pattern}; a name looks like {names[0]}")
        found += matches
    return list(dict.fromkeys(found))


def main() -> None:
    options = parse_arguments()
    if options.action == "write":
        from benchmarks.evidence import pages

        pages.write()
        return
    here = running.Machine(Path(options.data_dir), options.out, options.peers)
    runs = {} if options.action == "time" else {run.name: run for run in PLAN}
    names = [*runs, *([] if options.action == "run" else timings.TIMINGS)]
    for name in matching(options.patterns or ["*"], names):
        if options.patterns and options.action != "status":
            state = "asked for"
        else:
            state = running.state_of(runs[name], here) if name in runs else timings.state_of(name)
        if state:
            print(f"{name}: {state}", flush=True)
            if options.action == "run":
                running.record(runs[name], here)
            elif options.action == "time":
                timings.Timing.measure(name, here).write(name)


if __name__ == "__main__":
    try:
        with messages():
            main()
    except XmtcError as error:
        sys.exit(f"error: {error}")
