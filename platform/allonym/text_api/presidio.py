"""Presidio's `POST /analyze`, answered by the project's policy."""

import time
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, RootModel

from allonym.relay.errors import invalid
from allonym.relay.trail import Trail, findings_of
from anonymization.engine.deadline import Deadline
from anonymization.engine.passages import Passage
from anonymization.engine.policy import Score
from anonymization.engine.presidio_types import PARTS, RENAMED
from anonymization.snapshots import Snapshot


class AnalyzeBody(BaseModel):
    """Presidio's. Its language and context are not needed, and are ignored."""

    model_config = ConfigDict(hide_input_in_errors=True)

    text: str | list[str]
    entities: list[str] | None = None
    score_threshold: Score | None = None
    allow_list: list[str] | None = None
    ad_hoc_recognizers: Annotated[list[Any] | None, Field(description="Refused if given.")] = None


class AnalyzeResult(BaseModel):
    entity_type: str
    start: int
    end: int
    score: Score


class Results(RootModel[list[AnalyzeResult] | list[list[AnalyzeResult]]]):
    """For a list of texts, a list for each."""


def analyze(request: AnalyzeBody, snapshot: Snapshot, trail: Trail, deadline: Deadline) -> Any:
    if request.ad_hoc_recognizers:
        raise invalid("ad_hoc_recognizers are not run. Add them to the policy as patterns.")
    started, one = time.perf_counter(), isinstance(request.text, str)
    texts = [request.text] if isinstance(request.text, str) else request.text
    found = snapshot.engine.find([Passage(text) for text in texts], deadline)
    paths = ["text"] if one else [f"text[{index}]" for index in range(len(texts))]
    trail.masked, trail.findings = True, findings_of(found, paths, snapshot.policy, started)
    names = _names(list(trail.findings.counts), request.entities)
    allowed = set(request.allow_list or ())
    results = [
        [
            {
                "entity_type": names[find.type],
                "start": find.start,
                "end": find.end,
                "score": find.score,
                "analysis_explanation": None,
                "recognition_metadata": {"recognizer_name": find.recognizer},
            }
            for find in finds
            if find.type in names
            and snapshot.policy.action(find.type).replaces
            and find.score >= (request.score_threshold or 0)
            and text[find.start : find.end] not in allowed
        ]
        for text, finds in zip(texts, found, strict=True)
    ]
    return results[0] if one else results


def _names(types: list[str], asked: list[str] | None) -> dict[str, str]:
    """What each of our types is called in the answer. Those not asked for are left out."""
    if not asked:
        theirs = {ours: name for name, ours in RENAMED.items()}
        return {kind: theirs.get(kind, kind) for kind in types}
    covered = {kind: name for name in asked for kind in PARTS.get(name, ())}
    return covered | {RENAMED.get(name, name): name for name in asked}
