import math

import numpy as np

from xmtc.runs.tracking import curves


def test_each_whole_line_is_passed_on_once_and_in_order(write):
    path, logged = write("curves", '{"left by": "a killed job"}\n'), []
    with curves.relayed(path, logged.append) as relay:
        curves.append(path, {"epoch": np.int64(1), "train/loss": math.inf})
        with path.open("a") as job:
            print('{"epoch"', end="", file=job, flush=True)
            relay()
            relay()
            assert logged == [{"epoch": 1, "train/loss": math.inf}]
            print(": 2}", file=job)
    assert logged[1:] == [{"epoch": 2}]
    assert not path.exists()
