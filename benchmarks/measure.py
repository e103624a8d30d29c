"""This script runs a command, and prints its wall seconds, CPU seconds and peak memory as JSON.

    python measure.py COMMAND [ARGUMENT ...]

On Linux, the peak memory that a process reports is at least that of the process that started it. A
benchmark that has loaded torch therefore starts its command through this small script.
"""

import json
import resource
import subprocess
import sys
from time import perf_counter


def main() -> None:
    start = perf_counter()
    subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
    wall = perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss if sys.platform == "darwin" else usage.ru_maxrss * 1024  # Linux has KiB.
    print(json.dumps({"wall": wall, "cpu": usage.ru_utime + usage.ru_stime, "peak_bytes": peak}))


if __name__ == "__main__":
    main()
