from types import SimpleNamespace

import pytest
import wandb

from tests.helpers.jobs import results, xmtc
from tests.helpers.server import refusing, serving
from xmtc.errors import SettingError
from xmtc.runs.tracking.wandb_run import choose_mode


@pytest.fixture
def wandb_at(monkeypatch, write):
    def wandb_at(url, api_key=None, netrc=""):
        settings = SimpleNamespace(base_url=url, api_key=api_key, identity_token_file=None)
        monkeypatch.setattr(wandb, "setup", lambda: SimpleNamespace(settings=settings))
        monkeypatch.setenv("NETRC", str(write("netrc", netrc)))

    return wandb_at


def test_online_needs_a_key_and_an_answer(wandb_at):
    with serving({}) as server, refusing() as dead:
        wandb_at(server.url)
        assert choose_mode(None) == "offline"
        wandb_at(server.url, api_key="key")
        assert choose_mode(None) == "online"
        wandb_at(server.url, netrc=f"machine {server.url[7:]} login user password key")
        assert choose_mode(None) == "online"
        wandb_at(dead, api_key="key")
        assert choose_mode(None) == "offline"


def test_asking_for_online_without_a_key_is_an_error_and_no_prompt(wandb_at):
    with refusing() as url:
        wandb_at(url)
        with pytest.raises(SettingError, match="wandb login"):
            choose_mode("online")


def test_a_job_whose_wandb_cannot_start_fails_untrained(toy_job, tmp_path):
    with pytest.raises(SystemExit, match=r"wandb\.mode"):
        xmtc("run", "model=popularity", *toy_job, "wandb.mode=sideways")
    [result] = results(tmp_path / "out")
    assert (result["status"], result["seconds"]) == ("failed", {})


def test_a_model_of_ones_own_can_log_to_the_jobs_run(own_model, toy_job, tmp_path):
    xmtc("run", *own_model, *toy_job, "model.act=log", "wandb.mode=offline")
    [file] = tmp_path.glob("out/*/wandb/offline-run-*/*.wandb")
    assert b"own/figure" in file.read_bytes()
