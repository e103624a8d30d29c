import os
import subprocess
import sys

import pytest

PROGRAM = """
import atexit, sys, threading
from xmtc.support.startup import exit_without_unloading

class Library:
    def __del__(self):
        print("unloaded")

with exit_without_unloading() as exit_as_usual:
    library = Library()
    atexit.register(print, "handler")
    threading.Timer(0.01, print, ["thread"]).start()
    {ending}
"""


@pytest.mark.parametrize(
    ("ending", "code", "more"),
    [("pass", 0, []), ("exit_as_usual()", 0, ["unloaded"]), ("sys.exit(3)", 3, ["unloaded"])],
)
def test_a_quick_exit_skips_only_the_unloading(ending, code, more):
    command = [sys.executable, "-c", PROGRAM.format(ending=ending)]
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(command, capture_output=True, text=True, env=buffered)
    assert (done.returncode, done.stdout.split()) == (code, ["thread", "handler", *more])
