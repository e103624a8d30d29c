import shutil
import subprocess
import sys
import zipfile

from tests.helpers import ROOT
from tests.helpers.jobs import results

PACKAGES = {"src/xmtc": "xmtc", "conf": "xmtc/conf", "baselines/xmtc_baselines": "xmtc_baselines"}
PACKAGES |= {"src/hydra_plugins": "hydra_plugins"}


def test_the_wheel_is_whole_and_runs_a_job(tmp_path, toy_job):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in PACKAGES:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(source.glob("dist/*.whl"))).extractall(site)
    for folder, package in PACKAGES.items():
        for file in (source / folder).rglob("*.*"):
            assert (site / package / file.relative_to(source / folder)).exists()

    program = f"import xmtc.cli as c; assert c.__file__.startswith({str(site)!r}); c.main()"
    command = [sys.executable, "-c", program, "run", "model=popularity", *toy_job]
    subprocess.run(command, cwd=site, check=True)
    assert results(tmp_path / "out")[0]["status"] == "finished"
