"""`xmtc --version` prints the versions that matter for a GPU, and the devices."""

from argparse import Action, ArgumentParser
from importlib.util import find_spec
from typing import Any


def add_to(parser: ArgumentParser) -> None:
    """Declare `--version`."""
    about = "show the versions of xmtc, torch and CUDA, and the devices"
    parser.add_argument("--version", action=_PrintVersions, nargs=0, help=about)


class _PrintVersions(Action):
    """Unlike argparse's own action, this one imports torch only when the option is given."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from xmtc.support import devices, machine

        versions, cores = machine.versions(), machine.usable_cores()
        print(f"xmtc {versions['xmtc']}")
        print(f"Python {versions['python']}")
        if not find_spec("torch"):
            print("torch is not installed, so only CPU models can predict")
            parser.exit()
        import torch

        gpus = [f"cuda:{number}" for number in range(len(devices.usable_gpus()))]
        print(f"torch {torch.__version__}")
        print(f"CUDA {torch.version.cuda or 'is not part of this build of torch'}")
        print(f"Device {devices.describe('cpu')}, with {cores} core{'s' if cores > 1 else ''}")
        for gpu in gpus:
            print(f"Device {devices.describe(gpu)}")
        if not gpus:
            problem = devices.gpu_problem()
            print(f"The GPU cannot be used: {problem}" if problem else "No GPU was found")
        parser.exit()
