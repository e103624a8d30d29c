"""Whether the user is logged in is W&B's own decision."""

import socket
from unittest.mock import Mock

import pytest
from wandb.sdk.wandb_setup import _WandbSetup

from tests.helpers.jobs import xmtc
from tests.helpers.wandb_server import KEY
from xmtc.runs.tracking.account import is_logged_in
from xmtc.runs.tracking.wandb_run import tracked


@pytest.fixture
def logged_out(server, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    monkeypatch.setattr("wandb.errors.term.can_use_terminput", lambda: True)
    monkeypatch.setattr("wandb.errors.term.terminput", Mock(side_effect=SystemExit("a prompt")))
    return server


@pytest.mark.parametrize(
    ("name", "host", "mode", "is_found"),
    [
        (".netrc", "api.wandb.ai", 0o600, True),
        (".netrc", "api.forge.coreweave.com", 0o600, True),
        (".netrc", "api.forge.coreweave.com", 0o644, True),
        ("_netrc", "api.forge.coreweave.com", 0o600, True),
        (".netrc", "example.org", 0o600, False),
    ],
)
def test_a_login_at_the_default_host(logged_out, write, monkeypatch, name, host, mode, is_found):
    # With no service process and no way to connect, nothing can make a request to that host.
    monkeypatch.setattr(_WandbSetup, "ensure_service", lambda self: None)
    network = Mock(side_effect=OSError)
    monkeypatch.setattr(socket, "getaddrinfo", network)
    monkeypatch.setattr(socket.socket, "connect", network)
    monkeypatch.delenv("WANDB_BASE_URL")
    write(name, f"machine {host} login user password {KEY}\n").chmod(mode)
    assert is_logged_in() == is_found
    assert not network.called


@pytest.mark.parametrize("name", ["_netrc", "settings"])
def test_a_job_logs_online_with_a_key_from_a_file(logged_out, job, write, name):
    netrc = f"machine {logged_out.url.removeprefix('http://')} login user password {KEY}\n"
    write(name, f"[default]\napi_key = {KEY}\n" if name == "settings" else netrc).chmod(0o644)
    with tracked(job.config(), job.folder, None):
        assert [run.name for run in logged_out.runs] == [job.folder.name]


def test_an_identity_token_is_a_login(logged_out, write, monkeypatch):
    monkeypatch.setenv("WANDB_IDENTITY_TOKEN_FILE", str(write("token", "a.b.c")))
    assert is_logged_in()
    assert not logged_out.requests


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("other", "", "not logged in"),
        (".netrc", "what is this", "not logged in"),
        (".netrc", "default login user password short", "40+ characters"),
        ("settings", "no section", "not logged in"),
        ("settings", f"[default]\nmode = offline\napi_key = {KEY}", "its own settings"),
    ],
)
def test_without_a_login_a_job_logs_offline_and_says_so(
    logged_out, job, write, said, name, content, cause
):
    write(name, content)
    with tracked(job.config(), job.folder, None):
        [line], [run] = said(), job.folder.path.glob("wandb/offline-run-*")
    assert cause in line
    assert line.endswith(f"wandb sync '{run}'")
    assert not logged_out.requests


def test_wandb_disabled_is_obeyed(server, job, write):
    write("settings", "[default]\nmode = disabled")
    with tracked(job.config(), job.folder, None) as log:
        log({"epoch": 1})
    assert (server.requests, list(job.folder.path.glob("wandb/*"))) == ([], [])


@pytest.mark.parametrize("command", [("dashboard", "xmtc"), ("report", "wandb://team/xmtc")])
def test_a_command_that_needs_a_login_asks_for_it_without_a_prompt(logged_out, command):
    with pytest.raises(SystemExit, match="run `wandb login` first"):
        xmtc(*command)


def test_the_online_mode_needs_a_login(logged_out, job):
    config = job.config("wandb.mode=online")
    with pytest.raises(ValueError, match="wandb login"), tracked(config, job.folder, None):
        pass
