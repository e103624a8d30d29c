"""These tests cover how an encoder's files are found, and what happens without them."""

import shutil
import subprocess
import sys

import pytest

import xmtc
from tests.helpers.encoder import write_encoder
from tests.helpers.jobs import compose, results, run_here, run_py
from xmtc.encoders import files as pretrained
from xmtc.encoders.files import ENGLISH, Pretrained
from xmtc.errors import InputError
from xmtc.runs.identity import run_name


def test_a_run_goes_by_the_encoders_content(toy_job, tiny_encoder, tmp_path):
    def name(*overrides):
        return run_name(compose(*toy_job, "model=knn", *overrides), has_input=True)

    copy, other = (
        shutil.copytree(tiny_encoder, tmp_path / "a"),
        write_encoder(tmp_path / "b", seed=1),
    )
    assert name("features=both") == name("features=both", f"encoder.name={copy}")
    assert name("features=both") != name("features=both", f"encoder.name={other}")
    assert name() == name(f"encoder.name={other}")


@pytest.mark.usefixtures("tiny_encoder")
def test_what_cannot_work_says_why(toy_job, tmp_path, monkeypatch):
    assert run_here(*toy_job, "features=both").read_result()["status"] == "skipped"
    with pytest.raises(InputError, match=r"holds no config\.json"):
        _ = Pretrained(str(tmp_path)).folder
    with pytest.raises(InputError, match="no such folder"):
        _ = Pretrained("./absent/folder/here").folder
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(xmtc.XmtcError, match=r"pip install -e '\.\[encoder\]'"):
        _ = Pretrained(ENGLISH).folder


def test_finding_an_encoder_imports_no_model_library(tiny_encoder, tmp_path):
    program = f"""
import pathlib, sys
from xmtc.encoders import files, hub
files.Pretrained({str(tiny_encoder)!r}).content_fingerprint(pathlib.Path({str(tmp_path)!r}))
print(*sys.modules)
"""
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "huggingface_hub" in imported
    assert not {"torch", "transformers", "sentence_transformers"}.intersection(imported)


def test_a_job_without_an_encoder_needs_no_transformers(toy_job, minimal_install, tmp_path):
    done = run_py(*toy_job, "model=ridge", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert results(tmp_path / "out")[0]["status"] == "finished"
    assert " torchmetrics.functional" in done.stderr  # This shows that the imports are listed.
    assert " transformers.utils" not in done.stderr


@pytest.mark.usefixtures("tiny_encoder")
@pytest.mark.parametrize("job", ["model=knn features=both", "model=transformer", "model=ensemble"])
@pytest.mark.parametrize("library", ["transformers", "sentence_transformers"])
def test_a_job_with_an_encoder_names_the_install_command(toy_job, monkeypatch, job, library):
    monkeypatch.setitem(sys.modules, library, None)
    result = run_here(*toy_job, *job.split()).read_result()
    assert result["status"] == "failed"
    assert "pip install -e '.[encoder]'" in result["reason"]
