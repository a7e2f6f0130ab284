"""What the text API and the shell filters do. These block, and note their finds on the trail."""

import time
from collections import defaultdict
from typing import Any

from allonym.relay.errors import Refusal, invalid
from allonym.relay.trail import Trail, findings_of
from allonym.text_api.bodies import (
    AnalyzeRequest,
    AnonymizeRequest,
    Corrections,
    DeanonymizeRequest,
)
from anonymization.engine.actions import Action
from anonymization.engine.deadline import Deadline
from anonymization.engine.document import Document, putter
from anonymization.engine.engine import Masked
from anonymization.engine.finds import Find
from anonymization.engine.issuing import Replacement
from anonymization.engine.mapping import Mapping
from anonymization.engine.passages import Passage
from anonymization.engine.restorer import restore
from anonymization.memory.threads import choose_thread, mapping_of, mask_in_thread, thread_digest
from anonymization.memory.tickets import issue_ticket, redeem_ticket
from anonymization.snapshots import Snapshot


def anonymize(
    request: AnonymizeRequest, snapshot: Snapshot, trail: Trail, deadline: Deadline
) -> Any:
    started, answer = time.perf_counter(), {"text": request.text}
    if snapshot.project.privileged:
        message = (
            "A privileged project's text is never rewritten, and its tiers hold only on the relay."
        )
        raise Refusal("privileged_project", message, status=403)
    thread = choose_thread(snapshot, request.thread_id)
    document = _document(answer)
    _check_may_leave(document, snapshot, trail, deadline)
    passages = _corrected(document, request.corrections, snapshot, trail)
    if thread:
        masked = mask_in_thread(snapshot, thread, passages, deadline)
    else:
        masked = snapshot.engine.mask(passages, deadline)
    document.write(masked)
    trail.masked = True
    trail.findings = findings_of(masked.finds, document.paths, snapshot.policy, started)
    answer["entities"] = [
        {
            "start": f.start,
            "end": f.end,
            "type": f.type,
            "score": f.score,
            "placeholder": new,
            "path": path,
        }
        for path, replacements in zip(document.paths, masked.replacements, strict=True)
        for f, new in replacements
    ]
    return answer if thread else answer | {"ticket": issue_ticket(snapshot, masked.mapping)}


def deanonymize(
    request: DeanonymizeRequest, snapshot: Snapshot, trail: Trail, deadline: Deadline
) -> Any:
    answer, mapping = {"text": request.text}, _mapping(request, snapshot)
    document, treatment = _document(answer), snapshot.policy.unknown_placeholders
    results = [restore(mapping, passage.text) for passage in document.passages]
    trail.count_restored(results)
    if treatment == "refuse" and (unknown := sum(len(result.unknown) for result in results)):
        raise Refusal(
            "unknown_placeholder", f"Placeholders that were never issued: {unknown}.", status=422
        )
    replacements = []
    for result in results:
        edits = [(start, end, entry.value) for start, end, entry in result.hits]
        edits += [(*span, "") for span in result.unknown if treatment == "drop"]
        replacements.append(
            [Replacement(Find(s, e, "", 1, ""), new) for s, e, new in sorted(edits)]
        )
    document.write(Masked([], replacements, [], Mapping()))
    return answer


def analyze(request: AnalyzeRequest, snapshot: Snapshot, trail: Trail, deadline: Deadline) -> Any:
    from anonymization.engine.recognizers.remote import OUR_TYPES

    if request.ad_hoc_recognizers:
        raise invalid(
            "ad_hoc_recognizers are not run. Add them to the project's policy as patterns."
        )
    started = time.perf_counter()
    texts = [request.text] if isinstance(request.text, str) else request.text
    found = snapshot.engine.find([Passage(text) for text in texts], deadline)
    trail.masked, paths = True, [f"text[{index}]" for index in range(len(texts))]
    trail.findings = findings_of(found, paths, snapshot.policy, started)
    theirs = {ours: name for name, ours in OUR_TYPES.items() if ours != "ID_NUMBER"}
    wanted = {OUR_TYPES.get(name, name) for name in request.entities or ()}
    wanted |= {"ADDRESS"} if "LOCATION" in wanted else set()
    allowed = set(request.allow_list or ())
    results = [
        [
            {
                "entity_type": theirs.get(find.type, find.type),
                "start": find.start,
                "end": find.end,
                "score": find.score,
                "analysis_explanation": None,
                "recognition_metadata": {"recognizer_name": find.recognizer},
            }
            for find in finds
            if snapshot.policy.action(find.type).replaces
            and (not wanted or find.type in wanted)
            and find.score >= (request.score_threshold or 0)
            and text[find.start : find.end] not in allowed
        ]
        for text, finds in zip(texts, found, strict=True)
    ]
    return results[0] if isinstance(request.text, str) else results


def _document(holder: dict[str, Any]) -> Document:
    """A text, or each of a list of texts, is read as it stands. Other JSON is read by value."""
    document, value = Document(), holder["text"]
    if value is None:
        raise invalid("'text' must be a text, a list of texts or a JSON value.")
    if isinstance(value, str):
        document.add_passage(Passage(value), "text", putter(holder, "text"))
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        for index, item in enumerate(value):
            document.add_passage(Passage(item), f"text[{index}]", putter(value, index))
    else:
        document.add_value(holder, "text", "text")
    return document


def _check_may_leave(
    document: Document, snapshot: Snapshot, trail: Trail, deadline: Deadline
) -> None:
    """The caller chooses where the text goes, so what must stay local is refused, like a block."""
    policy, started = snapshot.policy, time.perf_counter()
    if {Action.BLOCK, Action.LOCAL_ONLY} & set(policy.actions.values()):
        found = snapshot.engine.find(document.passages, deadline)
        trail.findings = findings_of(found, document.paths, policy, started)
        snapshot.engine.refuse_blocked(found)
        if types := trail.findings.types(policy, Action.LOCAL_ONLY):
            message = (
                f"Text with {', '.join(types)} may go to tier 1 alone, so only through the relay."
            )
            raise Refusal("blocked_entity", message, {"types": types})


def _corrected(
    document: Document, corrections: Corrections, snapshot: Snapshot, trail: Trail
) -> list[Passage]:
    if corrections.drop:
        trail.loosened = ["corrections"]
        if not snapshot.project.allow_opt_out:
            raise Refusal("opt_out_not_allowed", "This project does not let a caller drop a find.")
    passages, indices = list(document.passages), {path: n for n, path in enumerate(document.paths)}
    added, dropped = defaultdict(list), defaultdict(list)
    for span in *corrections.add, *corrections.drop:
        index = indices.get(span.path)
        if index is None or not span.start < span.end <= len(passages[index].text):
            raise invalid("A correction's path, start and end must lie within the text.")
    for add in corrections.add:
        added[indices[add.path]].append(Find(add.start, add.end, add.type, 1.0, "correction"))
    for drop in corrections.drop:
        dropped[indices[drop.path]].append((drop.start, drop.end))
    for index in {*added, *dropped}:
        passages[index] = passages[index]._replace(
            added=tuple(added[index]), dropped=tuple(dropped[index])
        )
    return passages


def _mapping(request: DeanonymizeRequest, snapshot: Snapshot) -> Mapping:
    if request.ticket is not None and request.thread_id is None:
        return redeem_ticket(snapshot, request.ticket)
    if request.thread_id is not None and request.ticket is None:
        return mapping_of(thread_digest(snapshot, request.thread_id))
    raise invalid("Give either 'ticket' or 'thread_id'.")
