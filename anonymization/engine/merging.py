"""Overlapping finds become one that covers them all, so that no edge of a value stays in clear."""

from collections.abc import Iterable

from anonymization.engine.actions import STRICTNESS
from anonymization.engine.finds import REPEAT, TAGGER, Find
from anonymization.engine.policy import Policy
from anonymization.engine.rewriting import Rewritten, Spans

_Rank = tuple[int, int, bool, bool, float]


def merge(finds: Iterable[Find], policy: Policy) -> list[Find]:
    """The union takes the type of its strictest member, then its longest, then a rule's."""

    def rank(find: Find) -> _Rank:
        strictness = STRICTNESS[policy.action(find.type)]
        seen, by_rule = find.recognizer != REPEAT, find.recognizer != TAGGER
        return strictness, find.end - find.start, seen, by_rule, find.score

    merged: list[Find] = []
    highest: _Rank = 0, 0, False, False, 0.0  # in the last of them
    for find in sorted(finds):
        if not merged or find.start >= merged[-1].end:
            merged.append(find)
            highest = rank(find)
            continue
        best = find if rank(find) > highest else merged[-1]
        highest = max(highest, rank(find))
        merged[-1] = best._replace(start=merged[-1].start, end=max(merged[-1].end, find.end))
    return merged


def outside(text: str, finds: Iterable[Find], spans: Spans) -> list[Find]:
    """The finds with these spans cut out of them. A rest without a letter or digit is dropped."""
    if not spans:
        return list(finds)
    kept = []
    for find in finds:
        if not spans.overlap(find.start, find.end):
            kept.append(find)
            continue
        for start, end in spans.outside(find.start, find.end):
            rest = text[start:end]
            if any(map(str.isalnum, rest)):
                start += len(rest) - len(rest.lstrip())
                kept.append(find._replace(start=start, end=start + len(rest.strip())))
    return kept


def in_original(copy: Rewritten, finds: Iterable[Find]) -> list[Find]:
    """Finds in an edited copy, at their places in the text that it was made from."""
    return [Find(*copy.original_span(f.start, f.end), f.type, f.score, f.recognizer) for f in finds]
