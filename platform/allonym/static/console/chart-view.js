// <chart-view>: draws a console.charts.Chart with the Chart.js that unfold ships.
"use strict";

customElements.define("chart-view", class extends HTMLElement {
  palette = [234, 36, 172, 325, 200, 280, 100, 12];

  connectedCallback() {
    this.content = JSON.parse(this.dataset.content);
    this.theme = new MutationObserver(() => this.draw());
    this.theme.observe(document.documentElement, { attributeFilter: ["class"] });
    this.draw();
  }

  disconnectedCallback() {
    this.theme.disconnect();
    this.chart?.destroy();
  }

  drawn(series, index) {
    const { kind, labels } = this.content;
    const colour = (hue) => `hsl(${hue}, 68%, 60%)`;
    const own = colour(series.hue ?? this.palette[index % this.palette.length]);
    const curve = kind === "curve";
    const points = () => series.values.map((y, at) => ({ x: series.xs[at], y, name: series.names[at] }));
    return {
      label: series.name,
      data: curve ? points() : series.values,
      showLine: true,
      backgroundColor: kind === "types" ? labels.map((type) => colour(Allonym.hue(type))) : own,
      borderColor: own,
      borderWidth: kind === "line" || curve ? 2 : 0,
      borderRadius: 2,
      maxBarThickness: 26,
      pointRadius: !curve ? 2 : series.values.length > 1 ? 3 : 7,
      spanGaps: true,
      cubicInterpolationMode: curve ? "default" : "monotone",
    };
  }

  draw() {
    const { kind, labels, series, unit, description, x_title, y_title } = this.content;
    const style = getComputedStyle(this);
    const color = style.getPropertyValue("--al-subtle");
    const sideways = kind === "ranking" || kind === "types";
    const curve = kind === "curve";
    const stacked = kind === "stacked";
    const amount = (value) => `${value.toLocaleString("en", { maximumSignificantDigits: 7 })}${unit}`;
    const whole = series.every(({ values }) => values.every((value) => Number.isInteger(value ?? 0)));
    const names = {
      stacked,
      grid: { display: false },
      border: { color: style.getPropertyValue("--al-line") },
      ticks: { color, maxRotation: 0, autoSkip: !sideways, autoSkipPadding: 18 },
    };
    const amounts = (title) => ({
      title: { display: Boolean(title), text: title, color },
      stacked,
      beginAtZero: true,
      grid: { color: style.getPropertyValue("--al-line") },
      border: { display: false },
      ticks: { color, maxTicksLimit: 5, callback: amount, precision: whole && !curve ? 0 : undefined },
    });
    const label = ({ raw, dataset }) =>
      curve
        ? ` ${raw.name}: ${y_title} ${amount(raw.y)}, ${x_title} ${amount(raw.x)}`
        : ` ${dataset.label}: ${amount(raw)}`;
    const canvas = Allonym.element("canvas", { role: "img", ariaLabel: description });
    this.chart?.destroy();
    this.replaceChildren(canvas);
    Chart.defaults.font.family = "Inter";
    this.chart = new Chart(canvas, {
      type: { line: "line", curve: "scatter" }[kind] ?? "bar",
      data: { labels, datasets: series.map((one, index) => this.drawn(one, index)) },
      options: {
        animation: false,
        maintainAspectRatio: false,
        indexAxis: sideways ? "y" : "x",
        interaction: curve
          ? { mode: "nearest", intersect: false }
          : { mode: "index", intersect: false, axis: sideways ? "y" : "x" },
        scales: {
          x: sideways || curve ? amounts(x_title) : names,
          y: sideways ? names : amounts(y_title),
        },
        plugins: {
          legend: {
            display: series.length > 1 || stacked,
            position: "bottom",
            labels: { color, boxWidth: 9, boxHeight: 9 },
          },
          tooltip: {
            filter: (item) => item.raw !== null,
            callbacks: { label },
          },
        },
      },
    });
  }
});
