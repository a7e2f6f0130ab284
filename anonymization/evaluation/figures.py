"""The results of a run, worked out from its tally. Imports no Django."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from anonymization.evaluation.scoring import GROUPS, OTHER_GROUP
from anonymization.evaluation.tally import ALL, DOCUMENTS, PLAIN_WORDS, Rate, Tally, rate_of, wilson

# The chart's thresholds for names, as subjects of the tally. None is the policy's own.
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def threshold_subject(threshold: float | None) -> str:
    return f"threshold {threshold}"


class Accuracy(NamedTuple):
    precision: float | None
    recall: float | None
    f1: float | None


class TypeFigures(NamedTuple):
    leaks: Rate | None
    labelled: int
    found: int
    exact: Accuracy  # a find has the label's type, start and end
    overlapping: Accuracy  # a find has the label's type and overlaps it


class Point(NamedTuple):
    threshold: float | None
    leak_rate: float
    over_masking: float
    documents: int


@dataclass(frozen=True)
class Figures:
    documents: int
    characters: int
    refused_documents: int
    total: TypeFigures
    types: dict[str, TypeFigures]
    groups: dict[str, Rate]
    over_masking: Rate | None
    clean_documents: Rate | None
    round_trips: Rate | None
    characters_per_second: int | None
    curve: list[Point]
    languages: dict[str, "Figures"]

    def summary(self) -> dict[str, float | None]:
        return {
            "documents": self.documents,
            "overall_leak_rate": self.total.leaks.value if self.total.leaks else None,
            "over_masking": self.over_masking.value if self.over_masking else None,
        }

    def as_json(self) -> dict[str, Any]:
        leaks = {name: row.leaks.value for name, row in self.types.items() if row.leaks}
        return {
            "leak_rate": leaks,
            **self.summary(),
            "characters": self.characters,
            "refused_documents": self.refused_documents,
            "over_masked_words": _plain(self.over_masking),
            "clean_documents": _plain(self.clean_documents),
            "round_trips": _plain(self.round_trips),
            "characters_per_second": self.characters_per_second,
            "total": _plain(self.total),
            "types": _plain(self.types),
            "groups": _plain(self.groups),
            "thresholds": [_plain(point) for point in self.curve],
            "languages": {name: part.as_json() for name, part in self.languages.items()},
        }


def figures(tally: Tally) -> Figures:
    return _figures(tally, {name: _figures(tally.only(name), {}) for name in tally.languages()})


def _figures(tally: Tally, languages: dict[str, Figures]) -> Figures:
    sums = tally.by_subject()
    counts = sums[DOCUMENTS]
    types = {name: _type_figures(sums[name]) for name in sorted(sums) if name.isupper()}
    time = counts["microseconds"]
    return Figures(
        documents=counts["count"],
        characters=counts["characters"],
        refused_documents=counts["refused"],
        total=_type_figures(sums[ALL]),
        types=dict(sorted(types.items(), key=lambda item: -item[1].labelled)),
        groups={name: rate for name in [*GROUPS, OTHER_GROUP] if (rate := rate_of(sums[name]))},
        over_masking=rate_of(sums[PLAIN_WORDS]),
        clean_documents=wilson(counts["clean"], counts["count"]),
        round_trips=wilson(counts["restored"], counts["reversible"]),
        characters_per_second=counts["characters"] * 1_000_000 // time if time else None,
        curve=[point for at in (*THRESHOLDS, None) if (point := _point(sums, at))],
        languages=languages,
    )


def _type_figures(counts: Counter[str]) -> TypeFigures:
    labelled, found = counts["labelled"], counts["found"]
    exact, overlapping = (_accuracy(counts[m], labelled, found) for m in ("exact", "overlapping"))
    return TypeFigures(rate_of(counts), labelled, found, exact, overlapping)


def _accuracy(matched: int, labelled: int, found: int) -> Accuracy:
    return Accuracy(
        precision=matched / found if found else None,
        recall=matched / labelled if labelled else None,
        f1=2 * matched / (labelled + found) if labelled + found else None,
    )


def _point(sums: Mapping[str, Counter[str]], threshold: float | None) -> Point | None:
    counts = sums[threshold_subject(threshold)]
    if not counts["mentions"]:
        return None
    over_masking = counts["masked"] / max(counts["words"], 1)
    return Point(threshold, counts["leaked"] / counts["mentions"], over_masking, counts["count"])


def _plain(value: Any) -> Any:
    """Named tuples as JSON objects, all the way down."""
    fields = value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else value
    if isinstance(fields, dict):
        return {name: _plain(field) for name, field in fields.items()}
    return value
