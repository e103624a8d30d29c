"""These routes are Annif's REST API, an explanation, a health check and one page."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version as installed_version
from importlib.resources import files
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from xmtc.errors import XmtcError
from xmtc.serving import schemas
from xmtc.serving.guards import PROBLEM, Guard, Rules, problem
from xmtc.serving.project import Project, Version
from xmtc.serving.schemas import (
    MOST_EXPLAINED,
    MOST_EXPLAINED_CHARACTERS,
    MOST_RESULTS,
    Document,
    Options,
)
from xmtc.serving.worker import Worker
from xmtc.tagging.prediction import Prediction

_TITLE = "xmtc, with Annif's REST API"
_FORM = "application/x-www-form-urlencoded"
_TAKES_A_FORM = {
    "requestBody": {
        "required": True,
        "content": {_FORM: {"schema": schemas.Form.model_json_schema()}},
    }
}
_PROBLEM = {"content": {PROBLEM: {"schema": schemas.Problem.model_json_schema()}}}
# The page loads nothing from anywhere, and no other site may show it in a frame.
_PAGE_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'"
)

api = APIRouter(
    prefix="/v1",
    responses={
        "4XX": {"description": "The request is refused", **_PROBLEM},
        503: {"description": "The queue is full", **_PROBLEM},
    },
)
site = APIRouter()


def create_app(projects: Sequence[Project], worker: Worker, rules: Rules) -> FastAPI:
    """Return the application that serves these projects."""
    app = FastAPIOffline(redoc_url=None, title=_TITLE, version=installed_version("xmtc"))
    app.state.projects, app.state.worker = {project.id: project for project in projects}, worker
    # The guard checks the token. This only has the OpenAPI page ask for it.
    app.include_router(
        api, dependencies=[Depends(HTTPBearer(auto_error=False))] if rules.token else []
    )
    app.include_router(site)
    for kind in (HTTPException, RequestValidationError, ValidationError, XmtcError, Exception):
        app.add_exception_handler(kind, _as_problem)
    app.add_middleware(Guard, rules=rules)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=rules.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization"],
    )
    return app


@site.get("/", include_in_schema=False)
async def page() -> HTMLResponse:
    text = (files(__package__) / "page.html").read_text("utf-8")
    return HTMLResponse(text, headers={"Content-Security-Policy": _PAGE_POLICY})


@site.get("/health")
async def health(request: Request) -> schemas.Health:
    """Say that the server is ready. It answers nothing before its models are loaded and warm."""
    return schemas.Health(
        stale_projects=sum(p.is_stale for p in request.app.state.projects.values())
    )


@api.get("/")
async def show_info(request: Request) -> schemas.ApiInfo:
    return schemas.ApiInfo(title=_TITLE, version=request.app.version)


@api.get("/projects")
async def list_projects(request: Request) -> schemas.Projects:
    return schemas.Projects(
        projects=[await show_project(id_, request) for id_ in request.app.state.projects]
    )


@api.get("/projects/{project_id}")
async def show_project(project_id: str, request: Request) -> schemas.ProjectInfo:
    version = _version(request, project_id)
    return schemas.ProjectInfo(
        project_id=project_id,
        name=project_id,
        language=version.language,
        backend=schemas.Backend(backend_id=version.tagger.target.rpartition(".")[2].lower()),
        is_trained=True,
        modification_time=version.modified,
        metadata_fields=version.metadata_fields,
    )


@api.post(
    "/projects/{project_id}/suggest", response_model=schemas.Results, openapi_extra=_TAKES_A_FORM
)
async def suggest(project_id: str, request: Request) -> Response:
    """Give the best labels of one document."""
    version, form = _version(request, project_id), await _form(request)
    [prediction] = await _predictions(request, version, [form.document], form)
    return _json({"results": _results(prediction, version, form)})


@api.post("/projects/{project_id}/suggest-batch", response_model=list[schemas.DocumentResults])
async def suggest_batch(
    project_id: str, batch: schemas.Batch, options: Annotated[Options, Query()], request: Request
) -> Response:
    """Give the best labels of up to 32 documents."""
    version = _version(request, project_id)
    pairs = zip(
        batch.documents, await _predictions(request, version, batch.documents, options), strict=True
    )
    return _json(
        [{"document_id": d.document_id, "results": _results(p, version, options)} for d, p in pairs]
    )


@api.post(
    "/projects/{project_id}/explain",
    response_model=schemas.ExplainedResults,
    openapi_extra=_TAKES_A_FORM,
)
async def explain(project_id: str, request: Request) -> Response:
    """Give up to 20 labels of one document, with the words and the training records behind each.

    The text may have up to 100,000 characters. Annif has no such route.
    """
    version, form = _version(request, project_id), await _form(request)
    if sum(map(len, [form.text, *form.document.metadata.values()])) > MOST_EXPLAINED_CHARACTERS:
        raise HTTPException(
            413, f"only a text of up to {MOST_EXPLAINED_CHARACTERS:,} characters is explained"
        )
    form.limit = min(form.limit, MOST_EXPLAINED)
    [prediction] = await _predictions(request, version, [form.document], form, explain=True)
    pairs = zip(_results(prediction, version, form), prediction["explanations"], strict=False)
    results = [
        result | {"words": why["words"], "records": why.get("records", [])} for result, why in pairs
    ]
    return _json({"results": results, "reason": prediction.get("reason")})


@api.post("/projects/{project_id}/learn", include_in_schema=False)
async def learn(project_id: str, request: Request) -> None:
    _version(request, project_id)
    raise HTTPException(403, "no request changes a model; train it again with `xmtc update`")


def _version(request: Request, project_id: str) -> Version:
    if not (project := request.app.state.projects.get(project_id)):
        raise HTTPException(404, f"there is no project {project_id!r}; /v1/projects lists them")
    return project.version


async def _form(request: Request) -> schemas.Form:
    """Read a form. FastAPI's own reader would take an empty text for a missing one."""
    if not request.headers.get("content-type", _FORM).lower().startswith(_FORM):
        raise HTTPException(415, f"send the text as a form, of the type {_FORM}")
    try:
        text = (await request.body()).decode()
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=1000)
    except ValueError as error:
        raise HTTPException(400, f"the body is not a form in UTF-8: {error}") from None
    return schemas.Form.model_validate(dict(pairs))


async def _predictions(
    request: Request,
    version: Version,
    documents: Sequence[Document],
    options: Options,
    explain: bool = False,
) -> list[Prediction]:
    tagger, limit = version.in_language(options.language), min(max(options.limit, 1), MOST_RESULTS)
    if not documents:
        return []
    fields = [version.fields_of(each.text, each.metadata) for each in documents]
    return await asyncio.wrap_future(
        request.app.state.worker.submit(tagger, fields, limit, explain)
    )


def _results(prediction: Prediction, version: Version, options: Options) -> list[dict[str, Any]]:
    labels, scores = (
        prediction["labels"][: options.limit],
        map(version.bounded, prediction["scores"]),
    )
    names, notations = (
        prediction.get("names", labels),
        prediction.get("notations", [""] * len(labels)),
    )
    return [
        {"uri": label, "label": name, "notation": notation or None, "score": score}
        for label, name, notation, score in zip(labels, names, notations, scores, strict=False)
        if score >= options.threshold
    ]


def _json(body: Any) -> Response:
    """Return a response that is not checked against its schema again, which would take time."""
    return Response(json.dumps(body), media_type="application/json")


async def _as_problem(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes) and error.body:
        return problem(415, "send the documents with the type application/json")
    if isinstance(error, RequestValidationError | ValidationError):
        return problem(400, "; ".join(map(_invalid, error.errors()[:3])))
    if isinstance(error, XmtcError):
        return problem(400, str(error))
    return problem(500, "the server has failed; its log says why")


def _invalid(error: Mapping[str, Any]) -> str:
    """Name a value that is not valid, as in "documents.0.text: Field required"."""
    place = [str(step) for step in error["loc"] if step not in ("body", "query")]
    is_whole = error["type"] == "json_invalid" or not place
    return f"{'the body' if is_whole else '.'.join(place)}: {error['msg']}"
