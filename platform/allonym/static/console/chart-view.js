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

  dataset(series, index) {
    const { kind, labels } = this.content;
    const colour = (hue) => `hsl(${hue}, 68%, 60%)`;
    const own = colour(series.hue ?? this.palette[index % this.palette.length]);
    return {
      label: series.name,
      data: series.values,
      backgroundColor: kind === "types" ? labels.map((type) => colour(Allonym.hue(type))) : own,
      borderColor: own,
      borderWidth: kind === "line" ? 2 : 0,
      borderRadius: 2,
      maxBarThickness: 26,
      pointRadius: 2,
      spanGaps: true,
      cubicInterpolationMode: "monotone",
    };
  }

  draw() {
    const { kind, labels, series, unit, description } = this.content;
    const style = getComputedStyle(this);
    const color = style.getPropertyValue("--al-subtle");
    const sideways = kind === "ranking" || kind === "types";
    const stacked = kind === "stacked";
    const amount = (value) => `${value.toLocaleString("en", { maximumSignificantDigits: 7 })}${unit}`;
    const whole = series.every(({ values }) => values.every((value) => Number.isInteger(value ?? 0)));
    const names = {
      stacked,
      grid: { display: false },
      border: { color: style.getPropertyValue("--al-line") },
      ticks: { color, maxRotation: 0, autoSkip: !sideways, autoSkipPadding: 18 },
    };
    const amounts = {
      stacked,
      beginAtZero: true,
      grid: { color: style.getPropertyValue("--al-line") },
      border: { display: false },
      ticks: { color, maxTicksLimit: 5, callback: amount, precision: whole ? 0 : undefined },
    };
    const canvas = Allonym.element("canvas", { role: "img", ariaLabel: description });
    this.chart?.destroy();
    this.replaceChildren(canvas);
    Chart.defaults.font.family = "Inter";
    this.chart = new Chart(canvas, {
      type: kind === "line" ? "line" : "bar",
      data: { labels, datasets: series.map((one, index) => this.dataset(one, index)) },
      options: {
        animation: false,
        maintainAspectRatio: false,
        indexAxis: sideways ? "y" : "x",
        interaction: { mode: "index", intersect: false, axis: sideways ? "y" : "x" },
        scales: sideways ? { x: amounts, y: names } : { x: names, y: amounts },
        plugins: {
          legend: {
            display: series.length > 1 || stacked,
            position: "bottom",
            labels: { color, boxWidth: 9, boxHeight: 9 },
          },
          tooltip: {
            filter: (item) => item.raw !== null,
            callbacks: { label: (item) => ` ${item.dataset.label}: ${amount(item.raw)}` },
          },
        },
      },
    });
  }
});
