"""These are the bodies of requests and responses. Their names follow Annif's REST API."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MOST_DOCUMENTS = 32
MOST_RESULTS = 1000
MOST_EXPLAINED, MOST_EXPLAINED_CHARACTERS = 20, 100_000


class Options(BaseModel):
    """These options say which labels to give."""

    limit: int = Field(
        10,
        ge=0,
        lt=2**31,
        description=f"The most labels to give. No more than {MOST_RESULTS:,} are given.",
    )
    threshold: float = Field(0, ge=0, le=1, description="The lowest score to give.")
    language: str = Field("", description="The language of the labels' names, such as de.")


class Form(Options):
    """A form holds one document. A key such as metadata_title gives one of its fields apart."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra={"additionalProperties": {"type": "string"}}
    )

    text: str = Field(description="The document's text.")

    @property
    def document(self) -> "Document":
        extra = (self.model_extra or {}).items()
        metadata = {k.removeprefix("metadata_"): v for k, v in extra if k.startswith("metadata_")}
        return Document(text=self.text, metadata=metadata)


class Document(BaseModel):
    """A document has a text, and may give the project's metadata fields apart from it."""

    text: str
    document_id: str | None = None
    metadata: dict[str, str] = {}


class Batch(BaseModel):
    documents: list[Document] = Field(max_length=MOST_DOCUMENTS)


class Result(BaseModel):
    """A result is one label. `uri` is the label as training had it, and `label` is its name."""

    uri: str
    label: str
    notation: str | None
    score: float = Field(ge=0, le=1)


class Results(BaseModel):
    results: list[Result]


class DocumentResults(Results):
    document_id: str | None


class Record(BaseModel):
    """A record of the training data, with the start of its text and its cosine to the document."""

    id: str | int
    text: str
    similarity: float


class ExplainedResult(Result):
    """This result also has the words behind the label, and similar records that have it."""

    words: list[str]
    records: list[Record]


class ExplainedResults(BaseModel):
    results: list[ExplainedResult]
    reason: str | None = Field(description="Why the model has no label at all for the text.")


class Backend(BaseModel):
    backend_id: str


class ProjectInfo(BaseModel):
    """A project is one model."""

    project_id: str
    name: str
    language: str
    backend: Backend
    is_trained: bool
    modification_time: datetime
    metadata_fields: list[str]


class Projects(BaseModel):
    projects: list[ProjectInfo]


class ApiInfo(BaseModel):
    title: str
    version: str


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    stale_projects: int = Field(description="The projects whose newest export could not be loaded.")


class Problem(BaseModel):
    """A problem is an error, as RFC 9457 describes it."""

    title: str
    status: int
    detail: str
