"""The text API's requests and answers. They check input, and describe it for OpenAPI."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from anonymization.engine.policy import Score, Strict, TypeName

OTHER_TYPE = "CONFIDENTIAL"

Offset = Annotated[int, Field(ge=0, strict=True)]
Text = Annotated[Any, Field(description="A text, a list of texts, or any JSON value.")]
Path = Annotated[str, Field(description="Which text, as in an answer's entities.")]


class Span(BaseModel):
    """An entity of an earlier answer can be given as it is."""

    start: Offset
    end: Offset
    path: Path = "text"


class TypedSpan(Span):
    type: TypeName = OTHER_TYPE


class Corrections(Strict):
    add: list[TypedSpan] = []
    drop: list[Span] = []


class AnonymizeBody(Strict):
    text: Text
    thread_id: str | None = None
    corrections: Corrections = Corrections()


class Entity(Span):
    type: TypeName
    score: Score
    placeholder: str


class AnonymizeAnswer(BaseModel):
    text: Text
    entities: list[Entity]
    ticket: Annotated[str | None, Field(description="Left out with a thread.")] = None


class DeanonymizeBody(Strict):
    text: Text
    ticket: str | None = None
    thread_id: str | None = None


class DeanonymizeAnswer(BaseModel):
    text: Text


class Problem(BaseModel):
    message: str
    type: str
    code: str


class Failure(BaseModel):
    error: Problem
