"""This test checks that importing a public name loads only the modules that it needs."""

import subprocess
import sys

# The names go from the lightest to the heaviest, so that one process can check them all.
SCRIPT = """
import sys

def loaded(*prefixes):
    return sorted(name for name in sys.modules if name.startswith(prefixes))

from xmtc_baselines import Ranking
print(loaded("scipy", "sklearn", "numba"))

from xmtc_baselines import inverse_propensity
print(loaded("scipy.sparse.linalg", "scipy.optimize", "sklearn", "numba"))

from xmtc_baselines import Popularity
print(loaded("numba"))

from xmtc_baselines import LabelTree
print(loaded("xmtc_baselines.embedding", "xmtc_baselines.trees.fastxml", "sklearn.metrics"))
"""


def test_a_name_loads_no_module_that_it_does_not_need():
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert output.splitlines() == ["[]", "[]", "[]", "[]"]
