"""What the text API and the shell filters do. These block, and note their finds on the trail."""

import time
from collections import defaultdict
from typing import Any

from allonym.relay.errors import Refusal, invalid
from allonym.relay.trail import Findings, Trail, findings_of
from allonym.text_api.bodies import OTHER_TYPE, AnonymizeBody, Corrections, DeanonymizeBody
from anonymization.engine.actions import Action
from anonymization.engine.deadline import Deadline
from anonymization.engine.document import Document, putter
from anonymization.engine.engine import Masked
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.errors import BlockedEntityError
from anonymization.engine.finds import Find
from anonymization.engine.issuing import Replacement
from anonymization.engine.mapping import Mapping
from anonymization.engine.passages import Passage
from anonymization.engine.policy import Policy
from anonymization.engine.restorer import restore
from anonymization.memory.threads import choose_thread, mapping_of, mask_in_thread
from anonymization.memory.tickets import issue_ticket, redeem_ticket
from anonymization.snapshots import Snapshot

_KEPT_IN = {Action.BLOCK, Action.LOCAL_ONLY}


def anonymize(request: AnonymizeBody, snapshot: Snapshot, trail: Trail, deadline: Deadline) -> Any:
    started, answer, policy = time.perf_counter(), {"text": request.text}, snapshot.policy
    if snapshot.project.privileged:
        message = "A privileged project's text is never rewritten. Send it through the relay."
        raise Refusal("privileged_project", message, status=403)
    thread = choose_thread(snapshot, request.thread_id)
    document = _document(answer)
    passages = _corrected(document, request.corrections, snapshot, trail)
    if _KEPT_IN & set(policy.actions.values()):  # before corrections, which cannot lift these
        found = snapshot.engine.find(document.passages, deadline)
        trail.findings = findings_of(found, document.paths, policy, started)
        _check_may_leave(trail.findings, policy)
    if thread:
        masked = mask_in_thread(snapshot, thread, passages, deadline)
    else:
        masked = snapshot.engine.mask(passages, deadline)
    trail.masked, trail.findings = True, findings_of(masked.finds, document.paths, policy, started)
    _check_may_leave(trail.findings, policy)  # a thread's values and corrections show only now
    document.write(masked)
    answer["entities"] = [
        {
            "start": find.start,
            "end": find.end,
            "type": find.type,
            "score": find.score,
            "placeholder": new,
            "path": path,
        }
        for path, replacements in zip(document.paths, masked.replacements, strict=True)
        for find, new in replacements
    ]
    return answer if thread else answer | {"ticket": issue_ticket(snapshot, masked.mapping)}


def deanonymize(
    request: DeanonymizeBody, snapshot: Snapshot, trail: Trail, deadline: Deadline
) -> Any:
    answer, mapping = {"text": request.text}, _mapping(request, snapshot)
    document, treatment = _document(answer), snapshot.policy.unknown_placeholders
    results = []
    for passage in document.passages:
        deadline.check()
        results.append(restore(mapping, passage.text))
    trail.count_restored(results)
    if treatment == "refuse" and (unknown := trail.restored["placeholders_unknown"]):
        message = f"The text holds placeholders that were never issued: {unknown}."
        raise Refusal("unknown_placeholder", message, status=422)
    replacements, is_json = [], not _is_plain(request.text)
    for index, result in enumerate(results):
        if is_json and [hit.entry.was_number for hit in result.hits] == [True]:
            document.write_as_number(index, result.text)
        edits = [(start, end, entry.value) for start, end, entry in result.hits]
        edits += [(*span, "") for span in result.unknown if treatment == "drop"]
        replacements.append(
            [Replacement(Find(s, e, "", 1, ""), new) for s, e, new in sorted(edits)]
        )
    document.write(Masked([], replacements, [], Mapping()))
    return answer


def _document(holder: dict[str, Any]) -> Document:
    """A text, or each of a list of texts, is read as it stands. Other JSON is read by value."""
    document, value = Document(), holder["text"]
    if value is None:
        raise invalid("'text' must be a text, a list of texts or a JSON value.")
    if isinstance(value, str):
        document.add_passage(Passage(value), "text", putter(holder, "text"))
    elif _is_plain(value):
        for index, item in enumerate(value):
            document.add_passage(Passage(item), f"text[{index}]", putter(value, index))
    else:
        document.add_value(holder, "text", "text")
    return document


def _is_plain(value: Any) -> bool:
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def _check_may_leave(findings: Findings, policy: Policy) -> None:
    """The caller chooses where the text goes, so what must stay local is refused, like a block."""
    if types := findings.types(policy, Action.BLOCK):
        raise BlockedEntityError(types)
    if types := findings.types(policy, Action.LOCAL_ONLY):
        message = f"Text with {', '.join(types)} may go to tier 1 alone. Send it through the relay."
        raise Refusal("blocked_entity", message, {"types": types})


def _addable_types(policy: Policy) -> set[str]:
    """Known types only: a type's name goes into the audit trail."""
    return {t for t in (*BUILT_IN, *policy.own_types, OTHER_TYPE) if policy.action(t).replaces}


def _corrected(
    document: Document, corrections: Corrections, snapshot: Snapshot, trail: Trail
) -> list[Passage]:
    if not (corrections.add or corrections.drop):
        return document.passages
    if not {add.type for add in corrections.add} <= _addable_types(snapshot.policy):
        raise invalid(f"An added span's type must be {OTHER_TYPE} or one that the policy replaces.")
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


def _mapping(request: DeanonymizeBody, snapshot: Snapshot) -> Mapping:
    if request.ticket is not None and request.thread_id is None:
        return redeem_ticket(snapshot, request.ticket)
    if request.thread_id is not None and request.ticket is None:
        return mapping_of(snapshot, request.thread_id)
    raise invalid("Give either 'ticket' or 'thread_id'.")
