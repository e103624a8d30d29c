import subprocess
import sys

from tests.helpers import ROOT

SCRIPT = """
import sys
from pathlib import Path
from tests.helpers.reading import read

print([len(read(Path(name))) for name in sys.argv[1:]])
print(sorted({"numba", "pandas", "pyarrow", "openpyxl", "ftfy"} & set(sys.modules)))
"""


def test_reading_text_loads_no_library_that_only_other_files_need(write):
    files = [
        write("a.txt", "custard\n"),
        write("a.csv", "text,tags\none,a\n"),
        write("a.json", '[{"text": "one"}]'),
    ]
    command = [sys.executable, "-c", SCRIPT, *files]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == ["[1, 1, 1]", "[]"]
