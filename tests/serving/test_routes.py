"""These tests call the application in this process."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from starlette.testclient import TestClient

import xmtc
from tests.helpers import catalogue, toy
from tests.helpers.jobs import wait_until
from xmtc import Tagger
from xmtc.serving import worker as workers
from xmtc.serving.guards import Rules
from xmtc.serving.project import Project
from xmtc.serving.routes import create_app

SUGGEST, BATCH, EXPLAIN = (
    f"/v1/projects/catalogue/{x}" for x in ("suggest", "suggest-batch", "explain")
)
TEA = "topic4word0 topic4word1"
SITE = "https://library.example.org"


@pytest.fixture(scope="module")
def worker():
    with closing(workers.Worker()) as worker:
        yield worker


@pytest.fixture(scope="module")
def project(catalogue_model, worker):
    return Project(catalogue_model, Tagger.load, worker, None)


@pytest.fixture
def serving(project, worker):
    def client(projects=(project,), **rules):
        app = create_app(projects, worker, Rules(**{"max_body": 200_000, "max_queue": 50} | rules))
        return TestClient(app, "http://localhost:5000", raise_server_exceptions=False)

    return client


@pytest.fixture
def batches(monkeypatch):
    """Hold up the worker until `go` is set, and note the size of each batch."""
    sizes, go, predict = [], Event(), workers._predict

    def held(tagger, documents, *others):
        sizes.append(len(documents))
        assert go.wait(60)
        return predict(tagger, documents, *others)

    monkeypatch.setattr(workers, "_predict", held)
    yield sizes, go
    go.set()


def test_limit_threshold_and_language(serving):
    def suggest(**form):
        return serving().post(SUGGEST, data={"text": TEA} | form).json()["results"]

    assert [
        len(suggest(**form)) for form in ({}, {"limit": 2}, {"limit": 0}, {"limit": 2**31 - 1})
    ] == [8, 2, 0, 8]
    [tea] = suggest(threshold=0.5)
    assert tea == {
        "uri": catalogue.IDS["tea"],
        "label": "tea",
        "notation": "N4",
        "score": tea["score"],
    }
    assert suggest(threshold=0.5, language="DE") == [tea | {"label": catalogue.AWKWARD}]
    assert suggest(text="topic7word0 topic7word1")[0]["notation"] is None
    assert suggest(text="") == suggest(text="\0 ?") == []


def test_metadata_goes_to_the_models_fields(serving, project):
    [record] = catalogue.records(1, seed=3)
    title, abstract = record["title"], record["abstract"]
    [wanted] = project.version.tagger.predict([record], top_k=10)
    forms = [
        {"text": abstract, "metadata_Title": title, "metadata_isbn": TEA},
        {"text": title, "metadata_abstract": abstract},
        {"text": "", "metadata_title": title, "metadata_abstract": abstract},
    ]
    answers = [serving().post(SUGGEST, data=form).json() for form in forms]
    answers += (
        serving()
        .post(BATCH, json={"documents": [{"text": abstract, "metadata": {"title": title}}]})
        .json()
    )
    for answer in answers:
        assert [result["score"] for result in answer["results"]] == wanted["scores"]
    assert answers[-1]["document_id"] is None


def test_html_and_unescaped_letters_are_read_as_in_training(serving, worker, tmp_path):
    records = [
        r | {"text": f"<p>{r['text'].replace('word', 'wörd')}</p>"} for r in toy.records(60, seed=0)
    ]
    xmtc.fit(xmtc.load_corpus(records, verbose=False), "knn", verbose=False).save(tmp_path / "web")
    client = serving([Project(tmp_path / "web", Tagger.load, worker, "fi")])
    for body in (
        "text=topic4wörd0&language=fi",
        "text=<script>topic1wörd0</script>topic4w%26ouml;rd0",
    ):
        results = client.post("/v1/projects/web/suggest", content=body.encode()).json()["results"]
        assert [result["uri"] for result in results if result["score"] > 0.5] == ["tea"]


@pytest.mark.parametrize(
    ("path", "sent", "status", "detail"),
    [
        (SUGGEST, {"data": {"limit": 3}}, 400, "text: Field required"),
        (SUGGEST, {"data": {"text": "a", "limit": -1}}, 400, "limit: Input should be greater"),
        (SUGGEST, {"data": {"text": "a", "threshold": "nan"}}, 400, "threshold: "),
        (SUGGEST, {"data": {"text": "a", "language": "fi"}}, 400, "choose one of de, en"),
        (SUGGEST, {"content": b"text=%E4"}, 400, "not a form in UTF-8"),
        (SUGGEST, {"json": {"text": "a"}}, 415, "send the text as a form"),
        (SUGGEST, {"data": {"text": "a" * 200_000}}, 413, "larger than 200,000 bytes"),
        (SUGGEST, {"content": iter([b"text=", b"a" * 200_000])}, 413, "larger than 200,000"),
        (EXPLAIN, {"data": {"text": "a" * 100_001}}, 413, "up to 100,000 characters"),
        (BATCH, {"json": {"documents": [{"text": "a"}] * 33}}, 400, "at most 32"),
        (BATCH, {"json": {"documents": [{"text": 1}]}}, 400, "documents.0.text: "),
        (BATCH, {"content": "{", "headers": {"Content-Type": "application/json"}}, 400, "the body"),
        (
            BATCH,
            {"content": "[" * 99_999, "headers": {"Content-Type": "application/json"}},
            400,
            "body",
        ),
        (BATCH, {"data": {"documents": "a"}}, 415, "application/json"),
        (f"{BATCH}?limit=x", {"json": {"documents": []}}, 400, "limit: "),
        ("/v1/projects/other/suggest", {"data": {"text": "a"}}, 404, "no project 'other'"),
        ("/v1/projects/catalogue/learn", {"json": []}, 403, "no request changes a model"),
        ("/v1/projects", {}, 405, "Not Allowed"),
    ],
)
def test_a_bad_request_gets_json_with_the_cause(serving, path, sent, status, detail):
    response = serving().post(path, **sent)
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert detail in response.json()["detail"]


def test_a_link_to_a_network_is_followed_and_other_files_are_ignored(
    serving, worker, released, tmp_path
):
    (link := tmp_path / "current").symlink_to(
        shutil.copytree(released / "knn/model", tmp_path / "one")
    )
    client = serving([project := Project(link, Tagger.load, worker, None)])
    (link / "nohup.out").write_text("a log")
    assert not project.refresh()
    link.unlink()
    link.symlink_to(released / "xmlcnn")
    assert project.refresh()
    assert client.get("/v1/projects/current").json()["backend"] == {"backend_id": "xmlcnn"}
    [wanted] = Tagger.load(link).predict([TEA], top_k=10)
    results = client.post("/v1/projects/current/suggest", data={"text": TEA}).json()["results"]
    assert [result["score"] for result in results] == pytest.approx(wanted["scores"])


def test_half_a_character_and_an_empty_batch_are_no_faults(serving):
    body = json.dumps({"documents": [{"text": f"{TEA} \ud800", "document_id": "\ud800"}]})
    assert (
        serving()
        .post(BATCH, content=body, headers={"Content-Type": "application/json"})
        .status_code
        < 500
    )
    assert serving().post(BATCH, json={"documents": []}).json() == []


def test_a_token_guards_all_of_the_api_but_not_the_health_or_the_page(serving):
    client = serving(token="right")
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic ä".encode()}):
        assert client.get("/v1/projects", headers=headers).status_code == 401
        assert client.post(EXPLAIN, data={"text": TEA}, headers=headers).status_code == 401
    assert client.get("/v1/projects", headers={"Authorization": "Bearer right"}).status_code == 200
    assert client.get("/health").json() == {"status": "ok", "stale_projects": 0}
    assert client.get("/").status_code == 200


def test_other_sites_may_read_answers_only_when_named(serving):
    def allowed(client, origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        responses = (
            client.options(BATCH, headers=asking),
            client.get("/v1/", headers={"Origin": origin}),
        )
        return [response.headers.get("access-control-allow-origin") for response in responses]

    assert (
        allowed(serving(), SITE)
        == allowed(serving(origins=[SITE]), "https://other.example")
        == [None, None]
    )
    assert allowed(serving(origins=[SITE], token="any"), SITE) == [SITE, SITE]


@pytest.mark.parametrize(
    ("host", "rules", "status"),
    [
        ("127.0.0.1:80", {}, 200),
        ("[::1]:5000", {}, 200),
        ("library.example.org", {}, 403),
        ("[", {}, 403),
        ("library.example.org", {"origins": [SITE]}, 200),
        ("library.example.org", {"is_local": False}, 200),
    ],
)
def test_a_local_server_answers_only_under_local_or_named_hosts(serving, host, rules, status):
    assert serving(**rules).get("/v1/projects", headers={"Host": host}).status_code == status


def test_waiting_requests_share_a_batch_if_they_are_alike(project, worker, batches):
    (sizes, go), tagger = batches, project.version.tagger
    first = worker.submit(tagger, [[TEA]], 1)
    wait_until(lambda: sizes)
    asked = [(topic, 2 if topic == 2 else 1) for topic in range(6)]
    answers = [
        worker.submit(tagger, [[f"topic{t}word0 topic{t}word1"]] * 2, limit) for t, limit in asked
    ]
    assert answers.pop().cancel()
    go.set()
    for (topic, limit), answer in zip(asked, answers, strict=False):
        assert [(p["names"][0], len(p["names"])) for p in answer.result()] == [
            (toy.TOPICS[topic], limit)
        ] * 2
    assert (first.result()[0]["names"], sizes) == (["tea"], [1, 8, 2])


def test_a_full_queue_refuses_at_once_and_then_recovers(serving, batches):
    sizes, go = batches
    with serving(max_queue=1) as client, ThreadPoolExecutor(1) as other:
        held = other.submit(client.post, SUGGEST, data={"text": TEA})
        wait_until(lambda: sizes)
        refused, health = client.post(SUGGEST, data={"text": TEA}), client.get("/health")
        go.set()
        assert (refused.status_code, refused.headers["retry-after"], health.status_code) == (
            503,
            "1",
            200,
        )
        assert (
            held.result().status_code == client.post(SUGGEST, data={"text": TEA}).status_code == 200
        )


def test_a_failure_in_the_model_is_json_and_the_next_request_works(serving, monkeypatch):
    client = serving(max_queue=1)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "_predict", lambda *_: 1 / 0)
        assert client.post(SUGGEST, data={"text": TEA}).json()["status"] == 500
    assert client.post(SUGGEST, data={"text": TEA}).status_code == 200
