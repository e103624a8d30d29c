import gc
import os
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.helpers import ROOT

# No test may reach W&B or read the user's data, cache or mirror. Jobs inherit all of this.
for name in [name for name in os.environ if name.startswith(("WANDB_", "XMTC_"))]:
    del os.environ[name]
os.environ |= {"WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false"}
# The workers share the cores, where further threads would only wait for each other. NumPy reads
# these variables when it is imported, so this file imports it only inside its fixtures.
os.environ |= {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")}
os.environ["OMP_WAIT_POLICY"] = "passive"
# Otherwise each process that a test starts would compile all our source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# The tests in each of these folders go to one worker, and elsewhere those of each file do. So
# shared fixtures are built once, and the two workers do not compile the same kernels side by side.
_GROUPS = {"analysis": "analysis", "baselines": "kernels", "methods": "kernels"}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector from scanning the libraries that the tests import."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        path = item.path.relative_to(ROOT / "tests")
        item.add_marker(pytest.mark.xdist_group(_GROUPS.get(path.parts[0], ".".join(path.parts))))


def pytest_runtest_setup(item):
    from xmtc.support.devices import usable_gpus

    for marker in item.iter_markers("gpu"):
        if len(usable_gpus()) < (count := marker.kwargs.get("count", 1)):
            pytest.skip("needs a GPU" if count == 1 else f"needs {count} GPUs")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Run torch and numba's parallel kernels on one thread, as a job with threads=1 does."""
    import numba
    import torch

    numba.set_num_threads(1)  # This starts numba's pool, which resets torch's thread count.
    torch.set_num_threads(1)


@pytest.fixture
def all_threads():
    """Give numba's parallel kernels every core, so that a race between their threads can show."""
    import numba

    numba.set_num_threads(numba.config.NUMBA_NUM_THREADS)
    yield
    numba.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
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
    """Return a folder with the toy corpus's train.jsonl and test.jsonl."""
    from tests.helpers import toy

    folder = tmp_path_factory.mktemp("toy")
    toy.write_jsonl(folder / "train.jsonl", toy.records(240, seed=0))
    toy.write_jsonl(folder / "test.jsonl", toy.records(61, seed=1))
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory) -> Path:
    from tests.helpers.encoder import write_encoder

    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def minimal_install(monkeypatch):
    """Hide the libraries that a job without an encoder does not need from every job's process."""
    folder = str(ROOT / "tests/helpers/minimal_install")
    monkeypatch.syspath_prepend(folder)  # A launcher passes this on to its jobs.
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([folder, str(ROOT)]), prepend=os.pathsep)


@pytest.fixture
def toy_job(request, toy_files, tmp_path) -> list[str]:
    """Return the overrides of a job on the toy corpus, with one thread.

    The job has an encoder only if the test also asks for the `tiny_encoder` fixture. Otherwise its
    process, if it gets one, cannot import transformers or matplotlib.
    """
    from tests.helpers import toy

    if "tiny_encoder" in request.fixturenames:
        return toy.job(toy_files, tmp_path / "out", request.getfixturevalue("tiny_encoder"))
    request.getfixturevalue("minimal_install")
    return toy.job(toy_files, tmp_path / "out")


@pytest.fixture(scope="session")
def table_run(tmp_path_factory):
    """Return the folder of a run on a CSV file with unusual column names and untagged records."""
    from tests.helpers import toy
    from tests.helpers.jobs import finished
    from tests.helpers.tables import as_csv

    folder = tmp_path_factory.mktemp("table")
    rows = [[r["id"], r["text"], "; ".join(r["labels"])] for r in toy.records(300, seed=0)]
    rows += [["a", "topic1word0 untagged", ""]] * 7 + [["b", f"odd {n}", "@sum"] for n in range(9)]
    (folder / "a.csv").write_text(as_csv([["Nr", "Kopf", "Fach Gebiet"], *rows]), encoding="utf-8")
    (folder / "names.csv").write_text('code,name\nbread,"Brot, frisch"\ntea,Tee\n')
    columns = [
        "dataset.id_field=Nr",
        "dataset.text_fields=Kopf",
        "dataset.label_fields=[Fach Gebiet]",
    ]
    files = [f"dataset.train={folder / 'a.csv'}", f"dataset.label_names={folder / 'names.csv'}"]
    job = ["model=ridge", "calibrate=true", "threads=1", f"out={folder}"]
    return finished(*job, "dataset=custom", *files, *columns)


@pytest.fixture(scope="session")
def catalogue_model(tmp_path_factory) -> Path:
    """Return the folder of a calibrated reranker, which has two fields and a label set."""
    from tests.helpers import catalogue

    return catalogue.train(tmp_path_factory.mktemp("models") / "catalogue")


@pytest.fixture(scope="session")
def released(tmp_path_factory) -> Path:
    """Return a folder with a run of each model in format 1, and their test.jsonl."""
    zipfile.ZipFile(ROOT / "tests/saved/format-1.zip").extractall(
        folder := tmp_path_factory.mktemp("released")
    )
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name: str, content: str | bytes) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
