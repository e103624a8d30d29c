import subprocess
import sys

# torch's flags cannot be reset once the newer ones are in use, so this needs a process.
PROGRAM = """
import torch
from xmtc.layers import tf32

torch.backends.cuda.matmul.fp32_precision = "tf32"
with tf32.as_for_products(torch.device("cuda")):
    print(torch.backends.cuda.matmul.fp32_precision)
"""


def test_a_program_may_choose_with_the_newer_flags():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout == "tf32\n", done.stderr
