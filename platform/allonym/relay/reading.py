"""Finds all the text of a request. A string is scanned unless it is known to be structural."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from allonym.relay import attachments, fields
from allonym.relay.body import Json
from allonym.relay.fields import KINDS, SHAPES, Kind
from allonym.relay.places import Place
from allonym.relay.signed import is_signed, signed_texts
from anonymization.engine.document import Document, putter
from anonymization.engine.passages import Passage

if TYPE_CHECKING:
    from allonym.relay.dialects.base import Dialect


class Turn(NamedTuple):
    passages: range
    by_model: bool
    skipped: bool


@dataclass
class Reading:
    """Passages come in the order of a prompt cache's prefix: tools, system, turns, the rest."""

    document: Document = field(default_factory=Document)
    turns: list[Turn] = field(default_factory=list)
    unreadable: list[Place] = field(default_factory=list)
    signed: list[tuple[Place, range]] = field(default_factory=list)
    fixed: list[int] = field(default_factory=list)  # passages that cannot be rewritten
    names: dict[str, list[Place]] = field(default_factory=dict)
    identities: list[Place] = field(default_factory=list)
    sources: list[int | None] = field(default_factory=list)  # the passage of each cited document
    citations: list[Json] = field(default_factory=list)
    annotated: list[tuple[Json, int]] = field(
        default_factory=list
    )  # a part, and its text's passage

    _by_model: bool = False

    def read(self, body: Json, dialect: "Dialect", skipped: Collection[int]) -> "Reading":
        places = {place.slot: place for place in Place([body], 0, "").members(_TOP_LEVEL)}
        del places["model"]
        for name in dialect.preamble:
            if name in places:
                self._field(places.pop(name), prose=True)
        turns = places.pop(dialect.turns, Place([[]], 0, ""))
        for position, turn in enumerate(
            turns.items() if isinstance(turns.value, list) else [turns]
        ):
            self._turn(turn, position in skipped)
        for place in places.values():
            if place.slot in fields.IDENTITIES:
                self.identities.append(place)
            else:
                self._field(place, prose=True)
        self._spell_keys_alike()
        return self

    def _spell_keys_alike(self) -> None:
        """A replayed call names its arguments as the tool's schema does."""
        passages = self.document.passages
        names = {passage.text for passage in passages if passage.bare}
        for index, passage in enumerate(passages):
            if passage.is_key and not passage.bare and passage.text in names:
                passages[index] = passage._replace(bare=True)

    def _turn(self, turn: Place, skipped: bool) -> None:
        start, unreadable = len(self.document.passages), len(self.unreadable)
        role, by_model = "user", False
        if isinstance(turn.value, dict):
            role, kind = str(turn.value.get("role", "")), str(turn.value.get("type", ""))
            by_model = role == "assistant" or not (role or kind.endswith(("_output", "_response")))
        self._by_model = by_model
        self._walk(turn, Kind.TEXT, prose=role in ("user", "system", "developer"))
        self.turns.append(Turn(range(start, len(self.document.passages)), by_model, skipped))
        if skipped:
            del self.unreadable[unreadable:]

    def _field(self, place: Place, prose: bool) -> None:
        kind = KINDS.get(place.slot)
        if kind is None:
            self.document.add_key(*place)
        elif kind is Kind.CONNECTION and not (
            "tools[" in place.path or "mcp_servers[" in place.path
        ):
            kind = Kind.DATA
        if place.slot in ("metadata", "variables") and isinstance(place.value, dict):
            self._named_values(place)
        else:
            self._walk(place, kind or Kind.DATA, prose)

    def _walk(self, place: Place, kind: Kind, prose: bool) -> None:
        """What a person wrote is `prose`, and is read as it stands even if it is JSON."""
        value = place.value
        if kind is Kind.DATA:
            key = "" if place.slot in KINDS else place.slot
            self.document.add_value(*place, key)
        elif kind is Kind.SCHEMA:
            self._schema(place)
        elif kind is Kind.CONNECTION:
            start = len(self.document.passages)
            self.document.add_value([value], 0, place.path)
            self.fixed += range(start, len(self.document.passages))
        elif isinstance(value, str):
            self._string(place, kind, prose)
        elif isinstance(value, list):
            for item in place.items():
                self._walk(item, kind, prose)
        elif isinstance(value, dict):
            self._object(place, prose)
        elif kind in (Kind.TEXT, Kind.NAME):
            self.document.add_value(*place)

    def _string(self, place: Place, kind: Kind, prose: bool) -> None:
        text, put = place.value, putter(place.holder, place.slot)
        shaped = kind in SHAPES and SHAPES[kind].fullmatch(text)
        if kind is Kind.NAME and shaped:
            self._name(place)
        elif shaped or not text:
            return
        elif prose:
            self.document.add_passage(Passage(text), place.path, put)
        else:
            self.document.add_text(text, place.path, put)

    def _name(self, place: Place) -> None:
        """A name is read once, so that a tool is called the same wherever it appears."""
        places = self.names.setdefault(place.value, [])
        places.append(place)

        def put(new: str) -> None:
            for holder, slot, _ in places:
                holder[slot] = new

        if len(places) == 1:
            self.document.add_passage(
                Passage(place.value, is_key=True, of_tool=True, bare=True), place.path, put
            )

    def _object(self, place: Place, prose: bool, payloads: Collection[str] = ()) -> None:
        part = place.value
        kind = str(part.get("type", ""))
        if kind == "document":
            self.sources.append(None)
        elif kind == "char_location":
            self.citations.append(part)
        if not payloads and attachments.is_attachment(part):
            payloads = attachments.PAYLOADS
            if file := attachments.text_file(part):
                self.document.add_passage(Passage(file.text), place.path, file.put)
            else:
                self.unreadable.append(place)
        if signed := signed_texts(part):
            self._signed(place, signed)
        prose = prose and not kind.endswith("_result")
        for member in place.members(KINDS):
            key, value = member.slot, member.value
            if key in signed or (key in payloads and isinstance(value, str)):
                continue
            if payloads and isinstance(value, dict) and key in _WRAPPERS:
                self._object(member, prose, payloads)
            elif key in _FILES and value:
                self.unreadable.append(member)
            elif key in _AMOUNTS and kind.endswith(("tokens", "_uses", "_turns")):
                self._walk(member, Kind.SETTING, prose)
            elif key == "token" and KINDS.get(place.slot) is Kind.CIPHERTEXT:
                self._walk(member, Kind.CIPHERTEXT, prose)
            elif key == "name" and part.get("role") == "user":
                self.identities.append(member)
            elif key == "url" and kind == "url" and place.path.startswith("mcp_servers"):
                self._walk(member, Kind.CONNECTION, prose)
            elif key == "input" and not isinstance(value, str):
                self.document.add_value(*member)
            elif self._note_offsets(member):
                self._field(member, prose=True)  # as one passage, which the offsets count in
            elif key in _CONTENT and kind != "shell_call_output":
                self._content(member, prose)
            else:
                self._field(member, prose)

    def _note_offsets(self, member: Place) -> bool:
        """Whether citations count characters in this text, and so move when it is masked."""
        part: Any = member.holder
        if not (isinstance(member.value, str) and member.value):
            return False
        annotations = part.get("annotations")
        if member.slot == "data" and part.get("type") == "text" and self.sources:
            self.sources[-1] = len(self.document.passages)
        elif member.slot in ("text", "content") and annotations and isinstance(annotations, list):
            self.annotated.append((part, len(self.document.passages)))
        else:
            return False
        return True

    def _signed(self, place: Place, texts: dict[str, str]) -> None:
        start = len(self.document.passages)
        for key, text in texts.items():
            if text:
                path = f"{place.path}.{key}"
                self.document.add_passage(
                    Passage(text, signed=True), path, putter(place.value, key)
                )
        if is_signed(place.value) and "role" not in place.value:  # a whole turn is never dropped
            self.signed.append((place, range(start, len(self.document.passages))))

    def _named_values(self, place: Place) -> None:
        for member in place.members(["user_id"]):
            if (place.slot, member.slot) == ("metadata", "user_id"):
                self.identities.append(member)
                continue
            self.document.add_key(*member)
            if isinstance(member.value, dict) and attachments.is_attachment(member.value):
                self._object(member, prose=True)
            else:
                self.document.add_value(*member, member.slot)

    def _content(self, place: Place, prose: bool) -> None:
        """A part that is not the dialect's is data, whose keys only look like the dialect's."""
        for part in place.items() if isinstance(place.value, list) else [place]:
            if isinstance(part.value, dict) and not self._is_part(part.value):
                self.document.add_value(*part)
            else:
                self._walk(part, Kind.TEXT, prose)

    def _is_part(self, part: Json) -> bool:
        known = self._by_model or fields.PARTS.fullmatch(str(part.get("type")))
        return "type" in part and bool(known or attachments.is_attachment(part))

    def _schema(self, place: Place, key: str = "") -> None:
        """Numbers are bounds here, except in the keywords that hold example data."""
        if isinstance(place.value, str):
            self._string(place, Kind.TEXT, prose=True)
        elif isinstance(place.value, list):
            for item in place.items():
                self._schema(item, key)
        elif isinstance(place.value, dict):
            for member in place.members(_SCHEMA):
                self._keyword(member, key)

    def _keyword(self, member: Place, key: str) -> None:
        if member.slot in fields.SCHEMA_MAPS and isinstance(member.value, dict):
            for named in member.members(()):
                self.document.add_key(*named, of_tool=True)
                self._schema(named, named.slot)
        elif member.slot == "required" and _are_texts(member.value):
            for holder, slot, path in member.items():
                name = Passage(holder[slot], is_key=True, of_tool=True, bare=True)
                self.document.add_passage(name, path, putter(holder, slot))
        elif member.slot == "$ref" and isinstance(member.value, str):
            self._reference(member)
        elif member.slot in fields.SCHEMA_WORDS:
            if not str(member.value).startswith(_SCHEMA_SITE):
                self._walk(member, Kind.SETTING, prose=True)
        elif member.slot in fields.SCHEMA_KEYWORDS:
            self._schema(member, key)
        else:
            if member.slot not in fields.SCHEMA_DATA:
                self.document.add_key(*member)
            self.document.add_value(*member, key)

    def _reference(self, place: Place) -> None:
        """A definition's name is read as it is where it is defined."""
        prefix = next((p for p in fields.SCHEMA_REFERENCES if place.value.startswith(p)), "")
        put, is_name = putter(place.holder, place.slot), bool(prefix)
        name = Passage(place.value[len(prefix) :], is_key=is_name, of_tool=is_name, bare=True)
        self.document.add_passage(name, place.path, lambda new: put(prefix + new))


_TOP_LEVEL = {*KINDS, *fields.IDENTITIES}
_SCHEMA = fields.SCHEMA_WORDS | fields.SCHEMA_MAPS | fields.SCHEMA_KEYWORDS | fields.SCHEMA_DATA
_SCHEMA_SITE = ("http://json-schema.org/draft", "https://json-schema.org/draft")
_CONTENT = ("content", "output", "result", "data")
_FILES = ("images", "audio", "file_ids", "vector_store_ids", "input_image_mask")
_AMOUNTS = ("value", "total", "remaining")
_WRAPPERS = ("file", "source", "image_url", "input_audio", "audio_url", "video_url")


def _are_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
