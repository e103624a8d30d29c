"""These helpers start a process that lacks some libraries, such as those of training."""

import re
import sys
from functools import cache
from importlib.metadata import packages_distributions

from tests.helpers import ROOT


def _normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def pins(file):
    """Return the version of each package in a file of requirements."""
    found = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / file).read_text(), re.MULTILINE)
    return {_normal(name): version for name, version in found}


@cache
def beyond_the_light_install():
    """Return each installed module that requirements-light.txt does not bring."""
    kept = {*pins("requirements-light.txt"), "xmtc", "setuptools"}
    modules = packages_distributions().items()
    return [
        m for m, owners in modules if m.isidentifier() and kept.isdisjoint(map(_normal, owners))
    ]


def python_without(modules, program, *arguments):
    """Return the command that runs a program, in which importing any of the modules fails."""
    hide = f"""
import sys
from importlib.machinery import PathFinder
hidden, find = {set(modules)!r}, PathFinder.find_spec
PathFinder.find_spec = lambda name, *a, **k: None if name in hidden else find(name, *a, **k)
"""
    return [sys.executable, "-c", hide + program, *map(str, arguments)]
