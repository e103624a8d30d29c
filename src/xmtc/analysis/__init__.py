"""This package turns a folder of runs into tables, figures and a report."""

from xmtc.analysis.loading import load_runs
from xmtc.analysis.report import write_report
from xmtc.analysis.runs import Run
from xmtc.analysis.study import Study
from xmtc.analysis.tables.render import Table

__all__ = ["Run", "Study", "Table", "load_runs", "write_report"]
