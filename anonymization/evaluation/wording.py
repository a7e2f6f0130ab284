"""Figures as people read them, in the terminal and on pages."""

from collections.abc import Iterator, Mapping, Sequence

from anonymization.evaluation.figures import Figures, TypeFigures
from anonymization.evaluation.preview import Preview
from anonymization.evaluation.tally import Rate

_COLUMNS = ["Mentions", "Leaked", "95% interval", "Precision", "Recall", "F1", "Exact F1"]


def percent(fraction: float | None, digits: int = 1) -> str:
    """Never rounds to none or to all: one leak is not 0.0%."""
    if fraction is None:
        return "-"
    step, value = 10**-digits, 100 * fraction
    if 0 < value < step:
        return f"<{step:.{digits}f}%"
    return f"{value if fraction == 1 else min(value, 100 - step):.{digits}f}%"


def bounds(rate: Rate | None, digits: int = 1) -> str:
    return f"{100 * rate.low:.{digits}f} to {100 * rate.high:.{digits}f}%" if rate else "-"


def share(rate: Rate | None, things: str = "") -> str:
    return f"{rate.count:,} of {rate.of:,} {things}".rstrip() if rate else f"no {things or 'data'}"


def left_out(preview: Preview, types: Mapping[str, str | None]) -> Iterator[str]:
    yield from preview.notes
    if preview.unlabelled:
        yield f"Documents with no labels, not scored: {preview.unlabelled:,}."
    if unscored := [f"{name} ({preview.labels[name]:,})" for name in types if not types[name]]:
        yield f"Labels that are not scored: {', '.join(sorted(unscored))}. See --label."


def report(figures: Figures) -> str:
    by_type = [_row(name, row) for name, row in [*figures.types.items(), ("All", figures.total)]]
    tables = [[["Type", *_COLUMNS], *by_type]]
    if len(figures.languages) > 1:
        rows = [_row(code, part.total) for code, part in figures.languages.items()]
        tables.append([["Language", *_COLUMNS], *rows])
    if figures.curve:
        rows = [
            [str(at or "policy"), percent(leaks), percent(over_masking, 2)]
            for at, leaks, over_masking, _ in figures.curve
        ]
        tables.append([["Threshold", "Leaked", "Over-masked"], *rows])
    return "\n\n".join([*map(_table, tables), _headlines(figures)])


def _headlines(figures: Figures) -> str:
    rates = [
        ("Leak rate", figures.total.leaks, "mentions"),
        *((f"  {group}", rate, "mentions") for group, rate in figures.groups.items()),
        ("Over-masking", figures.over_masking, "plain words"),
        ("With no leak", figures.clean_documents, "documents"),
        ("Restored exactly", figures.round_trips, "documents"),
    ]
    lines = [
        f"{name:17}{percent(rate.value, 2):>8}  {share(rate, things)} ({bounds(rate, 2)})"
        for name, rate, things in rates
        if rate
    ]
    if figures.refused_documents:
        lines.append(f"{'Refused':17}{figures.refused_documents:8,}  documents")
    lines.append(f"{'Speed':17}{figures.characters_per_second or 0:8,}  characters a second")
    return "\n".join(lines)


def _row(name: str, row: TypeFigures) -> list[str]:
    leaks = row.leaks
    accuracy = map(percent, [*row.overlapping, row.exact.f1])
    mentions, leaked = (f"{leaks.of:,}", percent(leaks.value)) if leaks else ("0", "-")
    return [name, mentions, leaked, bounds(leaks), *accuracy]


def _table(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    )
