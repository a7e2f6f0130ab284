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
    xs: Sequence[float] = ()  # a curve has these in place of labels
    names: Sequence[str] = ()  # what each point of a curve is


@dataclass(frozen=True)
class Chart:
    """`ranking` draws bars sideways, and `types` also gives each bar its type's colour."""

    kind: Literal["bar", "stacked", "line", "curve", "ranking", "types"]
    labels: Sequence[str]
    series: Sequence[Series]
    unit: str = ""  # follows each value, as in " ms" or "%"
    description: str = ""  # for screen readers
    when_empty: str = "Nothing in this period."
    x_title: str = ""
    y_title: str = ""

    @property
    def is_empty(self) -> bool:
        values = [value for series in self.series for value in series.values]
        if self.kind in ("line", "curve"):
            return all(value is None for value in values)
        return not any(values)
