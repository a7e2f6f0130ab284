"""A server that speaks Presidio's `POST /analyze`. Anything but a sound answer refuses the text."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import orjson
import urllib3
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from anonymization.engine.deadline import Deadline
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import Find
from anonymization.engine.policy import RemoteAnalyzer, Score, TypeName
from anonymization.engine.presidio_types import NARROWER, RENAMED
from anonymization.engine.recognizers.base import Recognizer

NAME = "presidio"
BATCH_CHARACTERS = 100_000
MAX_ANSWER_BYTES = 64 * 1024 * 1024
CONNECT_SECONDS = 3.0

OUR_TYPES = RENAMED | NARROWER


class Result(BaseModel):
    start: Annotated[int, Field(strict=True, ge=0)]
    end: Annotated[int, Field(strict=True)]
    entity_type: TypeName
    score: Score


_RESULTS = TypeAdapter(list[list[Result]])

# Takes no proxy from the environment: raw text goes to the configured address alone.
_connections = urllib3.PoolManager(maxsize=16)


class RemoteRecognizer(Recognizer):
    def __init__(self, config: RemoteAnalyzer) -> None:
        self._url = config.url.rstrip("/").removesuffix("/analyze") + "/analyze"
        super().__init__(NAME, BUILT_IN, f"{self._url} {config.language}")
        self._language = config.language
        self._headers = {"Content-Type": "application/json"}
        if key := config.key.get_secret_value():
            self._headers["Authorization"] = f"Bearer {key}"

    def scan(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        finds: list[list[Find]] = [[] for _ in texts]
        for batch in _batches(texts):
            answers = self._analyze([texts[index] for index in batch], deadline)
            for index, results in zip(batch, answers, strict=True):
                finds[index] = sorted(self._find(result, texts[index]) for result in results)
        return finds

    def _find(self, result: Result, text: str) -> Find:
        if not result.start < result.end <= len(text):
            raise DetectionError("The analyzer server reported a span outside the text.")
        entity_type = OUR_TYPES.get(result.entity_type, result.entity_type)
        return Find(result.start, result.end, entity_type, result.score, NAME)

    def _analyze(self, texts: list[str], deadline: Deadline) -> list[list[Result]]:
        answer = self._post(orjson.dumps({"text": texts, "language": self._language}), deadline)
        try:
            results = _RESULTS.validate_json(answer)
        except ValidationError:
            raise DetectionError("The analyzer server's answer is not Presidio's format.") from None
        if len(results) != len(texts):
            raise DetectionError("The analyzer server did not answer for every text.")
        return results

    def _post(self, body: bytes, deadline: Deadline) -> bytes:
        seconds = deadline.remaining()
        try:
            with _connections.request(
                "POST",
                self._url,
                body=body,
                headers=self._headers,
                timeout=urllib3.Timeout(connect=min(CONNECT_SECONDS, seconds), total=seconds),
                retries=False,
                redirect=False,
                preload_content=False,
            ) as response:
                return _read(response, deadline)
        except urllib3.exceptions.HTTPError:
            raise DetectionError("The analyzer server did not answer.") from None


def _read(response: urllib3.BaseHTTPResponse, deadline: Deadline) -> bytes:
    if response.status != 200:
        raise DetectionError(f"The analyzer server answered with status {response.status}.")
    answer = bytearray()
    while piece := response.read1(65536):
        deadline.check()
        answer += piece
        if len(answer) > MAX_ANSWER_BYTES:
            raise DetectionError("The analyzer server's answer is too large.")
    return bytes(answer)


def _batches(texts: Sequence[str]) -> Iterator[list[int]]:
    """The positions of the texts that go in each request. Blank ones need no answer."""
    batch: list[int] = []
    size = 0
    for index, text in enumerate(texts):
        if not text.strip():
            continue
        if batch and size + len(text) > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(index)
        size += len(text)
    if batch:
        yield batch
