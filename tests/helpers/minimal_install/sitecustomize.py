"""This module makes a job's process behave as if two libraries were not installed.

Python imports it at start-up if its folder is on the path. A job without an encoder needs neither
library, but torchmetrics would spend about a second on importing them.
"""

import importlib.metadata
import sys

MISSING = ("transformers", "matplotlib")


def distribution(name, find=importlib.metadata.distribution):
    return find("a-package-that-is-not-installed" if name in MISSING else name)


if "xmtc.runs.job" in sys.orig_argv:
    sys.modules |= dict.fromkeys(MISSING)  # Importing a module whose entry is None fails.
    importlib.metadata.distribution = distribution  # torchmetrics goes by the metadata.
