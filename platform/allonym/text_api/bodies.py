"""The text API's requests and answers. They check input, and describe it for OpenAPI."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from anonymization.engine.policy import Score, Strict, TypeName

Offset = Annotated[int, Field(ge=0, strict=True)]
Text = Annotated[Any, Field(description="A text, a list of texts, or any JSON value.")]
Path = Annotated[str, Field(description="Which text, as in an answer's entities.")]


class Span(BaseModel):
    """An entity of an earlier answer can be given as it is."""

    start: Offset
    end: Offset
    path: Path = "text"


class TypedSpan(Span):
    type: TypeName


class Corrections(Strict):
    add: list[TypedSpan] = []
    drop: list[Span] = []


class AnonymizeRequest(Strict):
    text: Text
    thread_id: str | None = None
    corrections: Corrections = Corrections()


class Entity(TypedSpan):
    score: Score
    placeholder: str


class AnonymizeAnswer(BaseModel):
    text: Text
    entities: list[Entity]
    ticket: Annotated[str | None, Field(description="Left out with a thread.")] = None


class DeanonymizeRequest(Strict):
    text: Text
    ticket: str | None = None
    thread_id: str | None = None


class DeanonymizeAnswer(BaseModel):
    text: Text


class AnalyzeRequest(BaseModel):
    """Presidio's. Its language and context are not needed, and are ignored."""

    model_config = ConfigDict(hide_input_in_errors=True)

    text: str | list[str]
    entities: list[str] | None = None
    score_threshold: float | None = None
    allow_list: list[str] | None = None
    ad_hoc_recognizers: list[Any] | None = None


class AnalyzeResult(BaseModel):
    entity_type: str
    start: Offset
    end: Offset
    score: Score


class Problem(BaseModel):
    message: str
    code: str


class Failure(BaseModel):
    error: Problem
