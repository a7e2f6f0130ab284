"""Reads each passage by itself: recognizers, thresholds and lists, with the result cached."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import orjson

from anonymization.engine.allow_presets import cleared
from anonymization.engine.cache import Cache, packed
from anonymization.engine.deadline import Deadline
from anonymization.engine.entity_types import NAMES
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import Find
from anonymization.engine.keys import in_key
from anonymization.engine.lists import AllowList, DenyList
from anonymization.engine.merging import in_original
from anonymization.engine.normalizing import normalize
from anonymization.engine.passages import Passage
from anonymization.engine.policy import Policy
from anonymization.engine.trimming import trim

if TYPE_CHECKING:
    from anonymization.engine.recognizers.base import Recognizer

_BATCH = 1000  # passages; what the recognizers keep for each is many times a short one's size

_Item = tuple[str, str]  # a text and its context


class Detector:
    def __init__(self, policy: Policy, cache: Cache | None, digest: Callable[..., bytes]) -> None:
        self.allowed = AllowList(policy.allow)
        self._denied = DenyList(policy)
        self._policy, self._cache, self._digest = policy, cache, digest

    @cached_property
    def recognizers(self) -> "tuple[list[Recognizer], list[Recognizer], list[Recognizer]]":
        """The general recognizers, the operator's own patterns, and the guards."""
        from anonymization.engine.recognizers import for_policy

        return (
            for_policy.general_recognizers(self._policy),
            for_policy.own_patterns(self._policy),
            for_policy.added(self._policy, guard=True),
        )

    def detect(self, passages: Sequence[Passage], deadline: Deadline) -> list[list[Find]]:
        items = list(dict.fromkeys((p.text, p.context) for p in passages))
        results: dict[_Item, list[Find]] = {}
        for first in range(0, len(items), _BATCH):
            results |= self._recall_or_read(items[first : first + _BATCH], deadline)
        found = ((p, results[p.text, p.context]) for p in passages)
        return [in_key(p, finds) if p.is_key and finds else finds for p, finds in found]

    def _recall_or_read(self, items: list[_Item], deadline: Deadline) -> dict[_Item, list[Find]]:
        keys = {item: self._digest("finds", item[1], item[0]) for item in items}
        stored = self._cache.get_many(list(keys.values())) if self._cache else [None] * len(keys)
        results = {
            item: [Find(*find) for find in orjson.loads(value)]
            for item, value in zip(keys, stored, strict=True)
            if value is not None
        }
        if unread := [item for item in keys if item not in results]:
            results.update(zip(unread, self._read(unread, deadline), strict=True))
            if self._cache:
                self._cache.set_many({keys[item]: packed(results[item]) for item in unread})
        return results

    def guard(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        """What the policy's guards still find in masked texts."""
        copies = [normalize(text) for text in texts]
        found = _scan(self.recognizers[2], [copy.text for copy in copies], deadline)
        return [
            in_original(copy, self.allowed.filter(copy.text, list(self._weighed(copy.text, finds))))
            for copy, finds in zip(copies, found, strict=True)
        ]

    def _read(self, items: Sequence[_Item], deadline: Deadline) -> Iterator[list[Find]]:
        copies = [normalize(text) for text, _ in items]
        texts = [
            f"{context}: {copy.text}" if context else copy.text
            for copy, (_, context) in zip(copies, items, strict=True)
        ]
        general, own, _ = self.recognizers
        scans = _scan(general, texts, deadline), _scan(own, texts, deadline)
        for copy, text, general_finds, own_finds in zip(copies, texts, *scans, strict=True):
            deadline.check()
            finds = [*self._weighed(text, general_finds), *filter(self._counts, own_finds)]
            finds = _without_context(self.allowed.filter(text, finds), len(text) - len(copy.text))
            finds += self._denied.finds(copy.text)
            used = (f for f in finds if self._policy.uses_own(f.type))
            yield in_original(copy, (f._replace(score=round(f.score, 3)) for f in used))

    def _counts(self, find: Find) -> bool:
        return round(find.score, 3) >= self._policy.threshold(find.type)

    def _weighed(self, text: str, finds: list[Find]) -> Iterator[Find]:
        for whole in filter(self._counts, finds):
            for find in trim(text, whole) if whole.type in NAMES else [whole]:
                switched_on = self._policy.types.get(find.type, True)
                if switched_on and not cleared(text, find, self._policy.allow_presets):
                    yield find


def _scan(
    recognizers: "Sequence[Recognizer]", texts: Sequence[str], deadline: Deadline
) -> list[list[Find]]:
    found: list[list[Find]] = [[] for _ in texts]
    for recognizer in recognizers:
        deadline.check()
        for text, finds, more in zip(texts, found, recognizer.scan(texts, deadline), strict=True):
            if more and not all(0 <= f.start < f.end <= len(text) and f.score >= 0 for f in more):
                raise DetectionError("A recognizer reported a find outside the text.")
            finds += more
    return found


def _without_context(finds: list[Find], length: int) -> list[Find]:
    if not length:
        return finds
    return [
        find._replace(start=max(0, find.start - length), end=find.end - length)
        for find in finds
        if find.end > length
    ]
