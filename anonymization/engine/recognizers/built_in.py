"""Runs the built-in rules. Presidio's own runner would skip a pattern that times out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import Find
from anonymization.engine.recognizers.base import Recognizer
from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules import RULES
from anonymization.engine.recognizers.tables import Column, columns, items_after, other_columns
from anonymization.engine.recognizers.triggers import Triggers, plain_dashes

# Giving up the interpreter lock pays only for a long search: getting it back can take 5 ms.
LONG_SEARCH = 20_000
# Cues inside a match this long are passed over, or "token=token=..." would cost its square.
LONG_MATCH = 200


class RuleRecognizer(Recognizer):
    def __init__(self, rules: Sequence[Rule]) -> None:
        super().__init__("rules", {rule.type for rule in rules})
        self._triggers = Triggers(rules)

    def scan(self, texts: Sequence[str], deadline: Deadline) -> list[list[Find]]:
        try:
            return [_distinct(self._read(plain_dashes(text), deadline)) for text in texts]
        except TimeoutError:
            raise DetectionError("Detection ran out of time.") from None

    def _read(self, text: str, deadline: Deadline) -> Iterator[Find]:
        deadline.check()
        anchors = self._triggers.anchors(text)
        read_to: dict[Rule, int] = {}
        label_ends = []
        for count, (rule, offset) in enumerate(anchors, 1):
            if not count % 256:
                deadline.check()
            if rule.after:
                label_ends.append(offset)
            if offset < read_to.get(rule, 0):
                continue
            if match := rule.compiled.match(text, offset, concurrent=False):
                finds = list(rule.finds(match))
                if finds and rule.after:
                    last = finds[-1]
                    items = items_after(text, last.start, last.end)
                    finds += (last._replace(start=start, end=end) for start, end in items)
                yield from finds
                end = max(match.end(), finds[-1].end if finds else 0)
                if end - offset > LONG_MATCH:
                    read_to[rule] = end
        if label_ends and "\n" in text:
            for column in columns(text, label_ends, deadline):
                yield from self._read_column(text, column, deadline)
        for column in other_columns(text) if label_ends else ():
            yield from self._read_column(text, column, deadline)
        for rule, start, end in self._triggers.windows(text):
            yield from _search(rule, text, start, end, deadline)

    def _read_column(self, text: str, column: Column, deadline: Deadline) -> Iterator[Find]:
        """Reads each cell as if its column's label stood before it."""
        deadline.check()
        label = f"{column.label}: "
        anchors = {anchor for anchor in self._triggers.anchors(label) if anchor[0].after}
        for start, end in column.cells if anchors else ():
            deadline.check()
            field, shift = label + text[start:end], start - len(label)
            for rule, offset in anchors:
                match = rule.compiled.match(field, offset, concurrent=False)
                for find in rule.finds(match) if match else ():
                    if find.start >= len(label):
                        yield find._replace(start=find.start + shift, end=find.end + shift)


def _search(rule: Rule, text: str, start: int, end: int, deadline: Deadline) -> Iterator[Find]:
    pattern = rule.compiled
    while start < end:
        seconds, long = deadline.remaining(), end - start > LONG_SEARCH
        timeout = seconds if long else None
        seen = pattern.search(text, start, end, concurrent=long, timeout=timeout)
        if not seen:
            return
        # The window's end looks like the text's end, so only a match without it counts.
        match = pattern.match(text, seen.start(), concurrent=False)
        finds = list(rule.finds(match)) if match else []
        yield from finds
        start = max(finds[-1].end if finds else 0, seen.start() + 1)


def _distinct(finds: Iterable[Find]) -> list[Find]:
    """In reading order, without those that lie inside an equally sure find of their type."""
    kept: list[Find] = []
    widest: dict[str, Find] = {}
    for find in sorted(finds, key=lambda find: (find.start, -find.end, -find.score, find[2:])):
        other = widest.get(find.type)
        if other and find.end <= other.end and find.score <= other.score:
            continue
        if not other or find.end > other.end:
            widest[find.type] = find
        kept.append(find)
    return kept


@lru_cache(maxsize=32)
def _recognizer(types: frozenset[str]) -> RuleRecognizer:
    return RuleRecognizer([rule for rule in RULES if rule.type in types])


def built_in_recognizers(types: frozenset[str]) -> list[Recognizer]:
    """What finds these types, but for the tagger."""
    covered = types & {rule.type for rule in RULES}
    return [_recognizer(covered)] if covered else []
