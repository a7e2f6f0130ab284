"""Makes the bytes of one attempt. Runs on the detection pool."""

import time
from collections import Counter
from dataclasses import dataclass, field

from allonym.relay import attachments, citations
from allonym.relay.answer import Answer
from allonym.relay.bare import BareNames
from allonym.relay.errors import Refusal
from allonym.relay.history import History
from allonym.relay.places import Place
from allonym.relay.reading import Reading
from allonym.relay.request import Request
from allonym.relay.trail import Findings, findings_of
from anonymization.engine.deadline import Deadline
from anonymization.engine.document import dumps
from anonymization.engine.engine import Masked
from anonymization.engine.entity_types import NAMES
from anonymization.engine.finds import DENY_LIST, Find
from anonymization.engine.issuing import Replacement
from anonymization.engine.normalizing import folded
from anonymization.engine.passages import Passage
from anonymization.engine.placeholders import INSTRUCTION
from anonymization.engine.rewriting import Rewritten
from anonymization.memory.threads import mask_in_thread
from tenants.routing import Target

# What the recognizers may take a host name, a path or a token for.
_PART_OF_AN_ADDRESS = NAMES | {"SECRET", "IP_ADDRESS", "ID_NUMBER", "USER_HANDLE", "PROFILE_URL"}


@dataclass
class Outgoing:
    body: bytes = field(repr=False)
    answer: Answer = field(default_factory=Answer, repr=False)
    findings: Findings = field(default_factory=Findings)
    unscanned: list[str] = field(default_factory=list)  # paths of what went out unread
    removed: Counter[str] = field(default_factory=Counter)
    history: History | None = None
    proof: dict[bytes, bytes] = field(default_factory=dict)  # stored once the provider answers


def survey(request: Request, deadline: Deadline) -> Findings:
    """What the request holds, whatever the caller exempted, for the actions that decide routing."""
    started, snapshot = time.perf_counter(), request.snapshot
    document = Reading().read(request.fresh_body(), request.dialect, ()).document
    found = snapshot.engine.find(document.passages, deadline)
    return findings_of(found, document.paths, snapshot.policy, started)


def verbatim(request: Request, target: Target) -> Outgoing:
    body = request.fresh_body()
    request.address(body, target)
    return Outgoing(dumps(body))


def masked(request: Request, target: Target, deadline: Deadline) -> Outgoing:
    started, snapshot, dialect = time.perf_counter(), request.snapshot, request.dialect
    body = request.fresh_body()
    reading = Reading().read(body, dialect, request.controls.skipped)
    reading.unreadable += dialect.unreadable(body)
    history = History(snapshot.engine, target.provider, reading) if dialect.converses else None
    passages = list(reading.document.passages)
    if history:
        history.settle(passages)
        reading.unreadable = [
            p for p in reading.unreadable if not history.wrote(attachments.fingerprint(p.value))
        ]
    blobs = _exempt(reading, passages)
    unreadable = [p.path for p in reading.unreadable] + [reading.document.paths[i] for i in blobs]
    treatment = _treatment(request, unreadable)

    if request.thread:
        result = mask_in_thread(snapshot, request.thread, passages, deadline, style=dialect.style)
    else:
        result = snapshot.engine.mask(passages, deadline, style=dialect.style)
    in_clear = _keep_fixed(reading, result)
    outgoing = Outgoing(b"", _answer(request, reading, result), unscanned=in_clear, history=history)
    if history:
        outgoing.proof = history.proof_of_request(passages, result)
    gapped = []
    if treatment == "notice":
        gapped = _leave_notices(request, reading, result, blobs)
        outgoing.removed["attachments"] = len(unreadable)
    else:
        outgoing.unscanned += unreadable
    _move_citations(reading, result)
    reading.document.write(result)
    _hash_identities(request, reading)
    if dropped := _drop_signed(reading, result):
        outgoing.removed["signed_blocks"] = dropped
    for listed in gapped:  # only now, since passages are written back by their position
        listed[:] = filter(None, listed)
    if snapshot.policy.instruction:
        dialect.instruct(body, INSTRUCTION)
    request.address(body, target)
    outgoing.body = dumps(body)
    outgoing.findings = findings_of(result.finds, reading.document.paths, snapshot.policy, started)
    return outgoing


def _exempt(reading: Reading, passages: list[Passage]) -> list[int]:
    """Settles skipped turns, and files that travel as a data URL. Returns the latter."""
    skipped = {index for turn in reading.turns if turn.skipped for index in turn.passages}
    blobs = [
        index
        for index, passage in enumerate(passages)
        if attachments.DATA_URL.match(passage.text) and index not in skipped
    ]
    for index in (*skipped, *blobs):
        passages[index] = Passage(passages[index].text, settled=True)
    return blobs


def _treatment(request: Request, unreadable: list[str]) -> str:
    treatment = request.snapshot.policy.unreadable_content
    if not unreadable:
        return "allow"
    if treatment == "refuse" or (treatment == "notice" and not request.dialect.converses):
        raise Refusal(
            "unscannable_content",
            f"{unreadable[0]} cannot be checked for personal data. {request.dialect.way_out}",
            {"path": unreadable[0]},
        )
    return treatment


def _keep_fixed(reading: Reading, result: Masked) -> list[str]:
    """A server's address and token go out as they are, or not at all.

    Returns the paths at which more than a token goes out in clear, such as a firm's domain.
    """
    passages, paths, fixed = reading.document.passages, reading.document.paths, set(reading.fixed)

    def words(index: int, find: Find) -> list[str]:
        return folded(passages[index].text[find.start : find.end]).split()

    others = (pair for pair in enumerate(result.finds) if fixed and pair[0] not in fixed)
    people = {w for i, finds in others for f in finds if f.type == "PERSON" for w in words(i, f)}
    in_clear = []
    for index in reading.fixed:
        for find, _ in result.replacements[index]:
            found = words(index, find)
            is_person = people.intersection(found) or (find.type == "PERSON" and len(found) > 1)
            if is_person or find.recognizer == DENY_LIST or find.type not in _PART_OF_AN_ADDRESS:
                message = f"{paths[index]} holds a {find.type}, and would not work if masked."
                raise Refusal("unscannable_content", message, {"path": paths[index]})
            in_clear += [paths[index]] * (find.type != "SECRET")
        result.replacements[index] = []
        result.finds[index] = []
    return in_clear


def _leave_notices(
    request: Request, reading: Reading, result: Masked, blobs: list[int]
) -> list[list[object]]:
    """Returns the lists that take no text part, and so are left with a gap."""
    for index in blobs:
        whole = Find(0, len(result.texts[index]), "", 1.0, "")
        result.replacements[index] = [Replacement(whole, attachments.NOTICE)]
    gapped = []
    for holder, slot, path in reading.unreadable:
        holder[slot] = None
        if not isinstance(holder, list):
            continue
        if path.endswith((f".skills[{slot}]", f".outputs[{slot}]")):
            gapped.append(holder)
        elif path == f"{request.dialect.turns}[{slot}]":  # an image that a model made
            holder[slot] = {"role": "assistant", "content": attachments.NOTICE}
        else:
            holder[slot] = {"type": request.dialect.text_part, "text": attachments.NOTICE}
    return gapped


def _hash_identities(request: Request, reading: Reading) -> None:
    for place in reading.identities:
        if place.value is not None:
            digest = request.snapshot.engine.digest("identity", dumps(place.value).decode())
            place.holder[place.slot] = digest.hex()[:32]


def _drop_signed(reading: Reading, result: Masked) -> int:
    doomed: list[Place] = [
        place for place, indices in reading.signed if any(result.replacements[i] for i in indices)
    ]
    for holder, slot, _ in reversed(doomed):
        del holder[slot]
    for place in doomed:
        if not place.holder and isinstance(place.holder, list) and ".content[" in place.path:
            place.holder.append({"type": "text", "text": "..."})  # a turn may not be empty
    return len(doomed)


def _edits(result: Masked, index: int) -> list[tuple[int, int, str]]:
    return [(find.start, find.end, new) for find, new in result.replacements[index]]


def _move_citations(reading: Reading, result: Masked) -> None:
    """A replayed citation points where the provider put it."""
    passages = reading.document.passages
    for part, index in reading.annotated:
        offsets = citations.forwards(passages[index].text, _edits(result, index))
        for annotation in part["annotations"]:
            citations.move(annotation, citations.ANNOTATION, offsets)
    if reading.citations:
        sources = _sources(reading)
        moved = {n: citations.forwards(passages[i].text, _edits(result, i)) for n, i in sources}
        for citation in reading.citations:
            citations.move_in_source(citation, moved)


def _sources(reading: Reading) -> list[tuple[int, int]]:
    return [(number, index) for number, index in enumerate(reading.sources) if index is not None]


def _answer(request: Request, reading: Reading, result: Masked) -> Answer:
    passages = reading.document.passages
    names = {new: p.text for p, new in zip(passages, result.texts, strict=True) if p.bare}
    sources = {n: Rewritten(passages[i].text, _edits(result, i)) for n, i in _sources(reading)}
    return Answer(
        result.mapping, request.wants_json, names, sources, BareNames.of(passages, result)
    )
