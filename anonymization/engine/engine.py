"""The pipeline: detect, find repeats, merge, issue placeholders, replace, check."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from anonymization.engine import placeholders
from anonymization.engine.actions import STRICTNESS, Action
from anonymization.engine.allow_presets import cleared
from anonymization.engine.cache import Cache
from anonymization.engine.deadline import Deadline
from anonymization.engine.detector import Detector
from anonymization.engine.entity_types import BUILT_IN, LITERAL, NAMES
from anonymization.engine.errors import (
    BlockedEntityError,
    DetectionError,
    EngineError,
    ResidualDataError,
)
from anonymization.engine.finds import REPEAT, Find
from anonymization.engine.issuing import Issuer, Replacement
from anonymization.engine.mapping import Mapping
from anonymization.engine.merging import in_original, merge, outside
from anonymization.engine.passages import Passage
from anonymization.engine.policy import PlaceholderStyle, Policy
from anonymization.engine.repeats import Repeats, Value
from anonymization.engine.rewriting import Rewritten, Spans, splice, union
from anonymization.engine.vocabulary import is_common

_ROUNDS = 4  # masking one value can lay bare the edge of another that was joined to it
_NOWHERE = Spans(())


@dataclass(frozen=True)
class Masked:
    """Each list has one item for each passage."""

    texts: list[str] = field(repr=False)
    replacements: list[list[Replacement]] = field(repr=False)
    finds: list[list[Find]]
    mapping: Mapping


class Engine:
    """One policy at work. Thread-safe; its calls block, and raise nothing but EngineError."""

    def __init__(self, policy: Policy, secret: bytes, cache: Cache | None = None) -> None:
        self.policy, self.cache = policy, cache
        self._secret = secret
        self.detector = Detector(policy, cache, self.cache_key)

    def digest(self, *parts: str) -> bytes:
        """A hash under the project's secret, which outlasts changes of policy."""
        return digest_under(self._secret, parts)

    def cache_key(self, *parts: str) -> bytes:
        """A hash that also depends on the policy and on the engine's code and weights."""
        return digest_under(self._cache_secret, parts)

    @cached_property
    def _cache_secret(self) -> bytes:
        return self.digest(_engine_version(), self.policy.model_dump_json())

    def detect(self, text: str, deadline: Deadline | None = None) -> list[Find]:
        """Exactly what masking would replace."""
        return self._replaced(self.find([Passage(text)], deadline)[0])

    def detect_at(
        self, text: str, thresholds: Sequence[float | None], deadline: Deadline | None = None
    ) -> list[list[Find]]:
        """`detect` at each threshold for names, from one scan. None is the policy's own."""
        deadline, passages = deadline or Deadline(), [Passage(text)]

        def counts(find: Find, threshold: float | None) -> bool:
            own = threshold is None or find.type not in NAMES
            return find.score >= (self.policy.threshold(find.type) if own else threshold or 0)

        with _failing_closed():
            [finds] = self._keen_detector.detect(passages, deadline)
            kept = ([find for find in finds if counts(find, t)] for t in thresholds)
            return [
                self._replaced(self._spread(passages, [k], deadline, Mapping())[0]) for k in kept
            ]

    @cached_property
    def _keen_detector(self) -> Detector:
        thresholds = self.policy.thresholds | dict.fromkeys(NAMES, 0.0)
        return Detector(
            self.policy.model_copy(update={"thresholds": thresholds}), None, self.digest
        )

    def find(
        self,
        passages: Sequence[Passage],
        deadline: Deadline | None = None,
        *,
        mapping: Mapping | None = None,
    ) -> list[list[Find]]:
        """Each passage's finds in order. Those that are to be replaced do not overlap."""
        with _failing_closed():
            return self._find(passages, deadline or Deadline(), mapping or Mapping())

    def mask(
        self,
        passages: Sequence[Passage],
        deadline: Deadline | None = None,
        *,
        mapping: Mapping | None = None,
        style: PlaceholderStyle | None = None,
    ) -> Masked:
        """New entries are added to `mapping`, whose values are found without the detector."""
        deadline, mapping = deadline or Deadline(), mapping or Mapping()
        with _failing_closed():
            found = self._find(passages, deadline, mapping)
            self.refuse_blocked(found)
            types = self._types(found, mapping)
            issuer = Issuer(
                self.policy,
                style or self.policy.placeholder_style,
                mapping,
                passages,
                types,
                self.digest,
            )
            guarded = any(config.guard for config in self.policy.recognizers)
            texts, replacements, copies = [], [], []
            for passage, finds in zip(passages, found, strict=True):
                deadline.check()
                copy, replaced = issuer.replace(passage, self._replaced(finds))
                texts.append(copy.text)
                replacements.append(replaced)
                if guarded and not passage.settled:
                    copies.append((passage, copy))
            if guarded:
                self._guard(copies, types, deadline)
            return Masked(texts, replacements, found, mapping)

    def refuse_blocked(self, found: Sequence[Sequence[Find]]) -> None:
        types = {find.type for finds in found for find in finds}
        if blocked := [name for name in types if self.policy.action(name) is Action.BLOCK]:
            raise BlockedEntityError(blocked)

    def _find(
        self, passages: Sequence[Passage], deadline: Deadline, mapping: Mapping
    ) -> list[list[Find]]:
        return self._spread(passages, self._detected(passages, deadline), deadline, mapping)

    def _detected(self, passages: Sequence[Passage], deadline: Deadline) -> list[list[Find]]:
        detected = iter(self.detector.detect([p for p in passages if not p.settled], deadline))
        return [[*p.added, *(() if p.settled else next(detected))] for p in passages]

    def _spread(
        self,
        passages: Sequence[Passage],
        found: list[list[Find]],
        deadline: Deadline,
        mapping: Mapping,
    ) -> list[list[Find]]:
        """Carries what was found in each passage over to all the others, in place."""
        types = self._types(found, mapping)
        spared = [_spared(passage, types) for passage in passages]
        for passage, finds, spans in zip(passages, found, spared, strict=True):
            finds[:] = outside(passage.text, finds, spans)
        repeats = Repeats(self._values(passages, found, mapping), self._telling)
        for index, passage in enumerate(passages):
            deadline.check()
            if not passage.settled:
                found[index] = self._complete(passage.text, found[index], spared[index], repeats)
        return found

    def _complete(
        self, text: str, finds: list[Find], spared: Spans, repeats: Repeats
    ) -> list[Find]:
        """Adds the repeats and merges, until no found value is left outside the finds."""
        replaced = self._replaced(finds)
        noted = [find for find in finds if not self.policy.action(find.type).replaces]
        left = outside(text, repeats.finds(text), spared)
        for _ in range(_ROUNDS):
            if not (replaced := merge(replaced + left, self.policy)):
                return merge(noted, self.policy)
            blanked = splice(text, [(f.start, f.end, "\0" * (f.end - f.start)) for f in replaced])
            if not (left := outside(text, repeats.finds(blanked), spared)):
                hidden = Spans((find.start, find.end) for find in replaced)
                return sorted(replaced + outside(text, merge(noted, self.policy), hidden))
        raise ResidualDataError(left[0].type)

    def _values(
        self, passages: Sequence[Passage], found: Sequence[list[Find]], mapping: Mapping
    ) -> list[Value]:
        values: dict[str, Value] = {}
        for passage, finds in zip(passages, found, strict=True):
            for find in self._replaced(finds):
                value = passage.text[find.start : find.end]
                if value not in values and find.recognizer != REPEAT:
                    values[value] = Value(value, find.type, find.score)
        for _, value, kind, _ in mapping.likely_in([p.text for p in passages if not p.settled]):
            action, known = self.policy.action(kind), values.get(value)
            stricter = not known or STRICTNESS[action] > STRICTNESS[self.policy.action(known.type)]
            if kind != LITERAL and action.replaces and stricter:
                values[value] = Value(value, kind, 1.0)
        return list(values.values())

    def _telling(self, word: str, entity_type: str) -> bool:
        find = Find(0, len(word), entity_type, 1.0, REPEAT)
        return not (
            is_common(word)
            or word in self.detector.allowed
            or cleared(word, find, self.policy.allow_presets)
        )

    def _guard(
        self, copies: Sequence[tuple[Passage, Rewritten]], types: set[str], deadline: Deadline
    ) -> None:
        found = self.detector.guard([copy.text for _, copy in copies], deadline)
        for (passage, copy), finds in zip(copies, found, strict=True):
            left = outside(copy.text, self._replaced(finds), Spans(copy.edited_spans()))
            for find in outside(passage.text, in_original(copy, left), _spared(passage, types)):
                raise ResidualDataError(find.type)

    def _replaced(self, finds: list[Find]) -> list[Find]:
        return [find for find in finds if self.policy.action(find.type).replaces]

    def _types(self, found: Sequence[list[Find]], mapping: Mapping) -> set[str]:
        """The types whose placeholders this request could issue."""
        named = {find.type for finds in found for find in finds}
        return {LITERAL, *BUILT_IN, *self.policy.own_types, *mapping.types, *named}


def _spared(passage: Passage, types: Collection[str]) -> Spans:
    """Where no find may lie: in a placeholder, which is never nested, or where one was dropped."""
    literals = (match.span() for match in placeholders.literals(passage.text, types))
    return Spans(spans) if (spans := union([*literals, *passage.dropped])) else _NOWHERE


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except EngineError:
        raise
    except Exception as error:
        # The error's own message may quote the text.
        raise DetectionError(f"Detection failed with {type(error).__name__}.") from None


def digest_under(key: bytes, parts: Sequence[str]) -> bytes:
    digest = hashlib.blake2b(key=key, digest_size=20)
    for part in parts:
        digest.update(len(part).to_bytes(8) + part.encode(errors="surrogatepass"))
    return digest.digest()


@cache
def _engine_version() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*")):
        if path.is_file() and path.parent.name != "__pycache__":
            digest.update(path.read_bytes())
    return digest.hexdigest()
