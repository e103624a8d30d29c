"""These tests talk to a real `xmtc serve` on loopback, which has only the light install."""

import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
import requests
from annif_client import AnnifClient
from playwright.sync_api import expect, sync_playwright

import xmtc as api
from tests.helpers import catalogue, toy
from tests.helpers.browser import chromium
from tests.helpers.jobs import predict, wait_until, xmtc
from tests.helpers.light import beyond_the_light_install, python_without

TOKEN, OWN = "s3cret", ["margins", "changing", "awkward"]
RECORDS = catalogue.records(32, seed=5)
TEXTS = [f"{record['title']}\n{record['abstract']}" for record in RECORDS]


def fit(model, records):
    return api.fit(api.load_corpus(list(records), verbose=False), model, verbose=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    fit("dismec", toy.records(200, seed=0)).save(folder / "margins")
    fit("knn", toy.records(100, seed=0)).save(folder / "changing")
    awkward = [
        r | {"labels": [catalogue.AWKWARD], "text": f"<b>{r['text']}"}
        for r in toy.records(40, seed=0)
    ]
    fit("knn", awkward).save(folder / "awkward")
    (folder / "token").write_text(f"{TOKEN}\r\n", "utf-8-sig")
    return folder


@pytest.fixture(scope="module")
def address(folder, catalogue_model, released):
    models = [catalogue_model, *(folder / name for name in OWN), released / "label_tree"]
    arguments = ["serve", *models, "--port=0", "--token-file", folder / "token"]
    command = python_without(
        beyond_the_light_install(), "from xmtc.cli import main; main()", *arguments
    )
    with (log := folder / "log").open("w") as file:
        server = subprocess.Popen(command, stderr=file)
    try:
        wait_until(lambda: "Serving" in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        yield re.search(r"http://(127\.0\.0\.1:\d+)/", log.read_text())[1]
    finally:
        server.terminate()
        server.wait(30)
    assert "Traceback" not in log.read_text()


@pytest.fixture
def client(address):
    return AnnifClient(f"http://anyone:{TOKEN}@{address}/v1/")


def test_annifs_client_lists_the_projects(client):
    assert client.api_info.keys() == {"title", "version"}
    assert [p["project_id"] for p in client.projects] == ["catalogue", *OWN, "label_tree"]
    project = client.get_project("catalogue")
    assert re.fullmatch(r"20\d\d-\d\d-\d\dT[\d:.]+Z", project.pop("modification_time"))
    assert project == {
        "project_id": "catalogue",
        "name": "catalogue",
        "language": "en",
        "backend": {"backend_id": "reranker"},
        "is_trained": True,
        "metadata_fields": ["title", "abstract"],
    }
    with pytest.raises(ValueError, match="no project 'other'"):
        client.suggest("other", "tea")
    with pytest.raises(requests.HTTPError, match="403"):
        client.learn("catalogue", [])


@pytest.mark.parametrize("project", ["catalogue", "margins", "label_tree"])
def test_suggestions_are_those_of_predict(
    client, project, folder, catalogue_model, released, tmp_path
):
    model = {"catalogue": catalogue_model, "margins": folder / "margins"}.get(
        project, released / project
    )
    file = toy.write_jsonl(tmp_path / "new.jsonl", ({"text": text} for text in TEXTS))
    expected = predict(model, file, "--top-k=6")
    documents = [{"text": text, "document_id": f"d{n}"} for n, text in enumerate(TEXTS)]
    batch = client.suggest_batch(project, documents, limit=6)
    assert [each["document_id"] for each in batch] == [each["document_id"] for each in documents]
    with ThreadPoolExecutor(8) as clients:
        singles = list(clients.map(lambda text: client.suggest(project, text, limit=6), TEXTS))
    for single, of_batch, wanted in zip(singles, batch, expected, strict=True):
        for results in (single, of_batch["results"]):
            scores = [result["score"] for result in results]
            assert [result["uri"] for result in results] == wanted["labels"]
            assert [result["label"] for result in results] == wanted.get("names", wanted["labels"])
            if project == "margins":
                assert min(wanted["scores"]) < 0
                assert [1, *scores, 0] == sorted({1, *scores, 0}, reverse=True)
            else:
                assert scores == pytest.approx(wanted["scores"], abs=1e-6)


def test_no_request_fails_while_a_model_is_replaced_or_damaged(client, address, folder):
    model, has_ended = folder / "changing", Event()

    def best():
        return client.suggest("changing", "topic1word0 topic1word1")[0]["uri"]

    def keep_asking():
        return {best() for _ in range(10_000) if not has_ended.is_set()}

    def n_stale():
        return requests.get(f"http://{address}/health").json()["stale_projects"]

    renamed = [r | {"labels": [x.upper() for x in r["labels"]]} for r in toy.records(100, seed=0)]
    shutil.copytree(model, first := folder / "first")
    with ThreadPoolExecutor(2) as clients:
        answers = [clients.submit(keep_asking) for _ in range(2)]
        try:
            fit("knn", renamed).save(model)
            wait_until(lambda: best() == "BREAD")
            shutil.copy(first / "model.json", model)  # A copy has brought only its first file.
            wait_until(n_stale)
            assert best() == "BREAD"
            shutil.copytree(first, model, dirs_exist_ok=True)
            wait_until(lambda: best() == "bread" and not n_stale())
        finally:
            has_ended.set()
    assert [answer.result() for answer in answers] == [{"bread", "BREAD"}] * 2
    assert "changing keeps its old model" in (folder / "log").read_text()


def test_a_large_body_is_refused_before_it_is_sent(address):
    host, port = address.split(":")
    head = f"POST /v1/any HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {TOKEN}"
    with socket.create_connection((host, port), timeout=60) as connection:
        connection.sendall(f"{head}\r\nContent-Length: {10**12}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_schemathesis_finds_no_fault(address, tmp_path):
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.project_id" = "catalogue"')
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = [
        f"--checks={checks}",
        "--max-examples=10",
        "--seed=1",
        "--phases=fuzzing",
        "--no-color",
    ]
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"http://{address}/openapi.json",
    ]
    done = subprocess.run(
        [*command, f"--header=Authorization: Bearer {TOKEN}", *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert "Tested: 7" in done.stdout


def test_the_page_shows_labels_and_why_as_text_and_nothing_comes_from_elsewhere(address):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page(
            viewport={"width": 360, "height": 700}
        )
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        urls = []
        page.on("request", lambda request: urls.append(request.url))
        page.goto(f"http://{address}/")
        expect(page.get_by_role("status")).to_have_text("This server needs a token.")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_label("Text").fill("Topic4word0 filler1, topic4word1")
        page.get_by_role("button").click()
        first = page.locator("#results > li").first
        expect(first.get_by_role("heading")).to_have_text("tea")
        assert {"Topic4word0", "topic4word1"} <= set(first.locator("p").last.inner_text().split())
        assert "doc-0-" in first.locator("details").text_content()

        page.get_by_label("Model").select_option("awkward")
        page.get_by_label("Text").fill(TEXTS[0])
        page.get_by_role("button").click()
        item = page.locator("#results > li").filter(has_text=catalogue.AWKWARD)
        expect(item.locator("details")).to_contain_text("<b>")
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_label("Text").fill("zzz")
        page.get_by_role("button").click()
        expect(page.get_by_role("status")).to_have_text("There are no labels: no known word.")

        page.get_by_role("link").click()
        expect(page.get_by_text("suggest-batch").first).to_be_visible()
        assert all(url.startswith((f"http://{address}/", "data:")) for url in urls)


def test_what_cannot_be_served_is_refused_at_the_start(address, folder, write, monkeypatch):
    model = folder / "margins"
    outside = shutil.copytree(model, write("outside/x", "").with_name("model"))
    manifest = (outside / "model.json").read_text()
    (outside / "model.json").write_text(manifest.replace("xmtc_baselines.DiSMEC", "this.Model"))
    sparse = api.load_corpus(write("a.txt", toy.as_sparse(list(toy.records(40, 0)))), verbose=False)
    api.fit(sparse, "popularity", verbose=False).save(features := outside.with_name("features"))
    for arguments, message in [
        ([model, f"--port={address.split(':')[1]}"], "cannot listen on 127.0.0.1"),
        ([model, model / "../margins"], "two folders are named 'margins'"),
        ([outside], "'this.Model', which is not one of xmtc's"),
        ([features], "takes features"),
        ([folder], "holds no model.json"),
        ([model, "--allow-origin=example.org"], "takes an address such as"),
        ([model, "--token-file", write("empty", "\n")], "must hold one token"),
    ]:
        with pytest.raises(SystemExit, match=message):
            xmtc("serve", "--port=0", *arguments)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SystemExit, match=r"pip install -e '\.\[serve\]'"):
        xmtc("serve", model)
