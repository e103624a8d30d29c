"""These helpers pick runs, make others from them, and read the tables of a study."""

import copy
from dataclasses import replace

from tests.helpers.jobs import finished
from xmtc.analysis import load_runs


def run_of(*overrides):
    """Run a job, and read its run."""
    return load_runs(finished(*overrides).path)[0]


def of(runs, model):
    return [run for run in runs if run.model == model and run.is_scored]


def edited(run, **changes):
    """With other values under dotted keys of its result, written with double underscores."""
    result = copy.deepcopy(run.result)
    for key, value in changes.items():
        *parents, last = key.split("__")
        place = result
        for parent in parents:
            place = place[parent]
        place[last] = copy.deepcopy(value)
    return replace(run, result=result)


def cells(table):
    return {row[0].text: row[1:] for row in table.rows}
