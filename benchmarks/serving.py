"""This script compares `xmtc serve` with Annif's server, on `tib` and on this machine alone.

The models are those of taggers.py. Each server first gets test records one at a time, and then from
16 clients for a minute. During that minute, xmtc's model is exported twice. The clients run on the
same cores. The memory is that of all the server's processes, with shared pages counted once, just
before and after that minute.

`make annif` installs Annif. The script needs Linux.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
from common import argument_parser, print_header, print_row
from peers.annif_ensemble import Annif
from taggers import PROBLEMS, XMTC, Xmtc, add_annif_option, annif_command, read, sample

from xmtc.support import machine
from xmtc.tagging import saved

CLIENTS, SECONDS = 16, 60
SINGLES = 500
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def ask(port: int, project: str, bodies: Iterator[str], until: float = np.inf) -> list[float]:
    """Send the bodies in turn, and return the seconds of each answer, or NaN for a failure."""
    connection, seconds = HTTPConnection("127.0.0.1", port, timeout=60), []
    while (start := time.perf_counter()) < until and (body := next(bodies, None)):
        seconds.append(np.nan)
        try:
            connection.request("POST", f"/v1/projects/{project}/suggest", body, FORM)
            response = connection.getresponse()
            if b'"results"' in response.read() and response.status == 200:
                seconds[-1] = time.perf_counter() - start
        except (OSError, HTTPException):
            connection.close()
    connection.close()
    return seconds


def memory(pid: int) -> int:
    """Return the bytes of a process and its children."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    words = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return 1024 * int(words[words.index("Pss:") + 1]) + sum(map(memory, map(int, children)))


@contextmanager
def running(command: Callable[[int], Sequence], folder: Path) -> Iterator[tuple[int, int]]:
    """Start a server on a free port, and yield that port and its process id once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command(port), cwd=folder, stdout=log, stderr=log)
    try:
        for _ in range(1200):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            if server.poll() is not None:
                sys.exit((folder / "server.log").read_text())
            time.sleep(0.5)
        yield port, server.pid
    finally:
        server.terminate()
        server.wait()


def measure(
    port: int, pid: int, project: str, bodies: Sequence[str], export: Callable[[], None] | None
) -> list[float]:
    """Return the figures of a server's row."""

    def crowd(seconds: float, meanwhile: Callable[[], None] | None = None) -> np.ndarray:
        until = time.perf_counter() + seconds
        with ThreadPoolExecutor(CLIENTS) as clients:
            shares = (cycle(bodies[client::CLIENTS]) for client in range(CLIENTS))
            answers = [clients.submit(ask, port, project, share, until) for share in shares]
            for _ in range(2 if meanwhile else 0):
                time.sleep(seconds / 4)
                meanwhile()
        return np.concatenate([each.result() for each in answers])

    crowd(10)  # Each of Annif's processes loads some things on its first requests.
    singles, before = ask(port, project, iter(bodies[:SINGLES])), memory(pid)
    crowded = crowd(SECONDS, export)
    n_failed = np.isnan([*singles, *crowded]).sum()
    times = [
        1000 * np.nanmedian(singles),
        np.isfinite(crowded).sum() / SECONDS,
        1000 * np.nanquantile(crowded, 0.99),
    ]
    return [*times, n_failed, before / 2**20, memory(pid) / 2**20]


def main() -> None:
    parser = argument_parser(__doc__)
    add_annif_option(parser)
    about = "a folder that keeps the trained models for the next time (default: $BENCHMARK_MODELS)"
    parser.add_argument(
        "--models", default=os.getenv("BENCHMARK_MODELS"), metavar="DIR", help=about
    )
    options = parser.parse_args()
    command = annif_command(options.annif)
    train, test, label_set = read("tib", options.data_dir)
    bodies = [urlencode({"text": f"{r['title']}\n{r['abstract']}"}) for r in sample(test, None)]
    with nullcontext(options.models) if options.models else TemporaryDirectory() as name:
        folder = Path(name).absolute()
        ours = Xmtc(["experiment=fast_tagger"], folder / "xmtc")
        annif = Annif(command, PROBLEMS["tib"].annif, machine.usable_cores(), folder / "annif")
        for tool in (ours, annif):
            tool.folder.mkdir(parents=True, exist_ok=True)
            if not (tool.folder / "trained").exists():
                tool.train(train, label_set)
                (tool.folder / "trained").touch()

        def export() -> None:
            saved.copy(next(ours.folder.glob("outputs/*/model")), ours.folder / "model")

        figures = {}
        with running(lambda port: [XMTC, "serve", "model", f"--port={port}"], ours.folder) as at:
            figures["xmtc, fast_tagger"] = measure(*at, "model", bodies, export)
        if (ours.folder / "server.log").read_text().count("has a new model") != 2:
            sys.exit("the server did not take up both exports")
        with running(annif.server, annif.folder) as at:
            figures["Annif, ensemble"] = measure(*at, "ensemble", bodies, None)
            figures["Annif, Omikuji alone"] = measure(*at, "omikuji", bodies, None)

    crowded = [f"Answers a second, {CLIENTS} clients", "99th percentile ms"]
    print_header(["Server", "Median ms, 1 client", *crowded, "Failed", "MiB before", "MiB after"])
    for title, (median, *others) in figures.items():
        print_row([title, f"{median:.1f}", *(f"{figure:,.0f}" for figure in others)])
    for title in list(figures)[1:]:
        ratios = np.divide(figures["xmtc, fast_tagger"][:3], figures[title][:3])
        print_row([f"xmtc / {title}", *(f"{ratio:.2f}" for ratio in ratios), "", "", ""])


if __name__ == "__main__":
    main()
