"""What a page hands to the `{% chart %}` tag."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

GREEN, AMBER, RED, INDIGO = 152, 36, 356, 234


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]  # one per label; None leaves a gap
    hue: int | None = None


@dataclass(frozen=True)
class Chart:
    """`ranking` draws bars sideways, and `types` also gives each bar its type's colour."""

    kind: Literal["bar", "stacked", "line", "ranking", "types"]
    labels: Sequence[str]
    series: Sequence[Series]
    unit: str = ""  # follows each value, as in " ms" or "%"
    description: str = ""  # for screen readers
    when_empty: str = "Nothing in this period."

    @property
    def is_empty(self) -> bool:
        values = [value for series in self.series for value in series.values]
        return all(value is None for value in values) if self.kind == "line" else not any(values)
