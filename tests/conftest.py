import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.helpers import ROOT, toy

# No test may reach W&B or read the user's data, cache or mirror. Jobs inherit all of this.
for name in [name for name in os.environ if name.startswith(("WANDB_", "XMTC_"))]:
    del os.environ[name]
os.environ |= {"WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false"}
os.environ["OMP_WAIT_POLICY"] = "passive"  # test workers share the cores

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    for name in (
        "XMTC_DATA",
        "XMTC_CACHE",
        "WANDB_CONFIG_DIR",
        "WANDB_CACHE_DIR",
        "WANDB_DATA_DIR",
    ):
        os.environ[name] = str(tmp_path_factory.mktemp(name))


@pytest.fixture(scope="session")
def shared() -> Path:
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real datasets and samples in ../shared")
    return folder


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory) -> Path:
    """A folder with train.jsonl and test.jsonl."""
    folder = tmp_path_factory.mktemp("toy")
    toy.write_jsonl(folder / "train.jsonl", toy.records(240, seed=0))
    toy.write_jsonl(folder / "test.jsonl", toy.records(61, seed=1))
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory) -> Path:
    from tests.helpers.encoder import write_encoder

    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def toy_job(toy_files, tiny_encoder, tmp_path) -> list[str]:
    """The overrides of a job on those files."""
    files = [f"dataset.{part}={toy_files / part}.jsonl" for part in ("train", "test")]
    return ["dataset=custom", *files, f"encoder.name={tiny_encoder}", f"out={tmp_path / 'out'}"]


@pytest.fixture
def write(tmp_path):
    def write(name: str, content: str | bytes) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
