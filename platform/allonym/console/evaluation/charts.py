from allonym.console.charts import AMBER, INDIGO, RED, Chart, Series
from anonymization.evaluation.figures import Figures, Point


def leaks_by_type(figures: Figures, before: Figures | None) -> Chart:
    names = [name for name, row in figures.types.items() if row.leaks][:10]

    def percents(source: Figures) -> list[float | None]:
        rates = (row.leaks if (row := source.types.get(name)) else None for name in names)
        return [round(100 * rate.value, 2) if rate else None for rate in rates]

    series = [Series("This run", percents(figures), INDIGO)]
    if before:
        series.append(Series("Before", percents(before), AMBER))
    return Chart(
        "ranking",
        names,
        series,
        unit="%",
        description="The leak rate of each type",
        when_empty="Nothing leaked.",
    )


def thresholds(figures: Figures) -> Chart:
    def series(name: str, points: list[Point], hue: int) -> Series:
        return Series(
            name,
            [round(100 * point.leak_rate, 2) for point in points],
            hue,
            xs=[round(100 * point.over_masking, 2) for point in points],
            names=[f"Threshold {p.threshold}" if p.threshold else name for p in points],
        )

    moved = [point for point in figures.curve if point.threshold]
    own = [point for point in figures.curve if not point.threshold]
    return Chart(
        "curve",
        [],
        [series("This policy", own, RED), series("Threshold from 0.1 to 0.9", moved, INDIGO)],
        unit="%",
        description="Leaks against over-masking as the threshold for names moves",
        when_empty="The corpus has no mention that could leak.",
        x_title="Over-masking",
        y_title="Leak rate",
    )
